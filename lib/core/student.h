#pragma once

namespace causalgan {

/// The 97.5% quantile of Student's t distribution. Infinite degrees of freedom give the normal one.
double student_975(double degrees);

}  // namespace causalgan
