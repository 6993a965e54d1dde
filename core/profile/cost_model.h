#pragma once

#include <optional>

#include "core/profile/balance.h"
#include "core/profile/hessians.h"
#include "core/round/rounder.h"

namespace headwise {

// The balanced model, with what an error in each of its matrices costs. It follows changes to the balance.
class CostModel {
 public:
  CostModel(const Weights& original, const Balance& balance, const Sensitivities& sensitivities, Hessians& hessians)
      : weights_(original, balance), sensitivities_(sensitivities), hessians_(hessians) {}

  const Weights& weights() const { return weights_; }
  std::vector<float> row_costs(WeightId matrix) const;
  Hessian hessian(WeightId matrix);
  // Rounds some of a matrix's rows. Its layer must be fully balanced by now.
  RoundedRows round(WeightId matrix, const Tensor& rows, const Grid& grid);

 private:
  BalancedWeights weights_;
  const Sensitivities& sensitivities_;
  Hessians& hessians_;
  std::optional<WeightId> rounder_owner_;
  std::optional<Rounder> rounder_;
};

}  // namespace headwise
