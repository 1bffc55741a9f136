#include "causalgan/engine/nn/soap_products.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

SoapProducts::SoapProducts(const ParameterLayout& weights, const Eigenbases& bases,
                           const at::Tensor& gradient)
    : gradient(gradient),
      turned(at::zeros_like(gradient)),
      change(at::zeros_like(gradient)),
      squares(at::zeros_like(bases.covariances)) {
  const auto turning = [&](const at::Tensor& from, auto turn_one) -> Work {
    return [=, to = turned]() mutable {
      std::vector<at::Tensor> parts;
      std::int64_t end = 0;
      for (std::size_t p = 0; const Parameter& parameter : weights.parameters()) {
        if (end < parameter.offset) parts.push_back(from.slice(0, end, parameter.offset));
        end = parameter.offset + parameter.size;
        parts.push_back(std::invoke(turn_one, bases, p++, values_in(from, parameter)));
      }
      at::cat_out(to, parts);
    };
  };
  turn = turning(gradient, &Eigenbases::turn);
  turn_back = turning(change, &Eigenbases::turn_back);
  square = [=, to = squares] {
    to.zero_();
    for (std::size_t p = 0; const Parameter& parameter : weights.parameters())
      bases.add_squares(p++, values_in(gradient, parameter), to);
  };
}

void SoapProducts::record(const Recorder& recorder) {
  if (std::exchange(is_recorded_, true)) return;
  for (Work* work : {&turn, &turn_back, &square}) *work = recorder(*work);
}

}  // namespace causalgan
