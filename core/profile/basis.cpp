#include "core/profile/balance.h"

#include <algorithm>

#include "kernels/elementwise.h"

namespace headwise {

std::vector<BalancePoint> balance_points(const Architecture& model, int layer) {
  if (layer != kOutsideBlocks) return model.family->balance_points;
  // A tied head is also the embedding, which no norm feeds.
  if (model.tied) return {};
  return {{Part::final_norm, {Part::head}}};
}

int64_t feeding_output(const Architecture& model, WeightId feeder, int64_t column) {
  if (feeder.part != Part::value) return column;
  const LayerShape& layer = model.layers[feeder.layer];
  return column / layer.head_size / (layer.heads / layer.key_heads) * layer.head_size + column % layer.head_size;
}

std::vector<float> BalancedWeights::input_factors(WeightId id) const {
  for (const BalancePoint& point : balance_points(architecture(), id.layer)) {
    const auto found = balance_.find({point.feeder, id.layer});
    if (id.bias || found == balance_.end() || std::ranges::count(point.readers, id.part) == 0) continue;
    std::vector<float> factors(architecture().shape(id).columns);
    for (int64_t j = 0; j < std::ssize(factors); ++j) {
      factors[j] = found->second[feeding_output(architecture(), found->first, j)];
    }
    return factors;
  }
  return {};
}

std::vector<float> BalancedWeights::output_factors(WeightId id) const {
  const auto found = balance_.find({id.part, id.layer});
  std::vector<float> factors = found != balance_.end() ? found->second : std::vector<float>();
  for (float& factor : factors) factor = 1 / factor;
  return factors;
}

Tensor BalancedWeights::load(Device& device, WeightId id) const {
  const auto upload = [&](const std::vector<float>& factors) {
    return factors.empty() ? Tensor() : Tensor::upload(device, factors);
  };
  const Tensor inputs = upload(input_factors(id));
  const Tensor outputs = upload(output_factors(id));
  Tensor weight = original_.load(device, id);
  if (!inputs && !outputs) return weight;
  return scaled(weight, id.is_vector() ? Factors{.columns = outputs} : Factors{.rows = outputs, .columns = inputs});
}

}  // namespace headwise
