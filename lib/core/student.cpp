#include "causalgan/core/student.h"

#include <boost/math/distributions/students_t.hpp>

namespace causalgan {

double student_975(double degrees) {
  return quantile(boost::math::students_t(std::min(degrees, 1e9)), 0.975);
}

}  // namespace causalgan
