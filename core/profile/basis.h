#pragma once

#include <map>

#include "core/model/family.h"
#include "core/model/weights.h"

namespace headwise {

// A change of basis that leaves the model's function alone. For each feeder of a balance point, it holds the factors
// that its outputs are divided by and its readers' columns multiplied by.
using Balance = std::map<WeightId, std::vector<float>>;

// The family's balance points in a layer, or those outside the blocks.
std::vector<BalancePoint> balance_points(const Architecture& model, int layer);

// Which of the feeder's outputs a reader's column reads. Several heads of O read each head of V.
int64_t feeding_output(const Architecture& model, WeightId feeder, int64_t column);

// It follows changes to the balance.
class BalancedWeights : public Weights {
 public:
  BalancedWeights(const Weights& original, const Balance& balance) : original_(original), balance_(balance) {}

  const Architecture& architecture() const override { return original_.architecture(); }
  Tensor load(Device& device, WeightId id) const override;

  // Empty where nothing changes.
  std::vector<float> input_factors(WeightId id) const;
  std::vector<float> output_factors(WeightId id) const;

 private:
  const Weights& original_;
  const Balance& balance_;
};

}  // namespace headwise
