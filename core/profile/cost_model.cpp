#include "core/profile/cost_model.h"

namespace headwise {

std::vector<float> CostModel::row_costs(WeightId matrix) const {
  std::vector<float> costs = sensitivities_.rows.at(matrix);
  const std::vector<float> factors = weights_.output_factors(matrix);
  for (size_t i = 0; i < factors.size(); ++i) costs[i] /= factors[i] * factors[i];
  return costs;
}

Hessian CostModel::hessian(WeightId matrix) {
  const std::vector<float> factors = weights_.input_factors(matrix);
  return factors.empty() ? hessians_.of(matrix) : with_scaled_columns(hessians_.of(matrix), factors);
}

RoundedRows CostModel::round(WeightId matrix, const Tensor& rows, const Grid& grid) {
  if (rounder_owner_ != hessian_owner(matrix)) {
    rounder_.reset();
    rounder_.emplace(hessian(matrix), hessians_.tokens());
    rounder_owner_ = hessian_owner(matrix);
  }
  return rounder_->round(rows, grid);
}

}  // namespace headwise
