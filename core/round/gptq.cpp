#include "core/round/gptq.h"

#include <numeric>

namespace headwise {

GptqRounder::GptqRounder(const Tensor& hessian) {
  constexpr float kDamping = 0.1F;
  Device& device = hessian.device();
  const std::vector<float> diagonal = hessian.diagonal().download();
  const std::vector<int32_t> order = falling_order(diagonal);
  // The paper damps by a share of the diagonal's mean.
  const double mean = std::accumulate(diagonal.begin(), diagonal.end(), 0.0) / std::ssize(diagonal);
  factor_ = {Tensor::upload(device, order),
             inverse_factor({hessian, std::vector<float>(diagonal.size(), mean)}, order, kDamping)};

  const std::vector<float> pivots = factor_.upper.diagonal().download();
  std::vector<float> importance(order.size());
  for (size_t j = 0; j < order.size(); ++j) importance[order[j]] = 1 / (pivots[j] * pivots[j]);
  importance_ = Tensor::upload(device, importance);
}

RoundedRows GptqRounder::round(const Tensor& rows, const Tensor& widths, float clipping) const {
  return round_under_fixed_scales(rows, factor_, widths, {clipping, importance_});
}

}  // namespace headwise
