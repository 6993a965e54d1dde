#include "core/model/architecture.h"

#include <cmath>

#include "core/model/family.h"

namespace headwise {
namespace {

void append_weights(const Architecture& model, Part first, Part last, int layer, std::vector<WeightId>& ids) {
  for (auto part = static_cast<int>(first); part <= static_cast<int>(last); ++part) {
    for (const bool bias : {false, true}) {
      const WeightId id{static_cast<Part>(part), layer, bias};
      if (model.has(id)) ids.push_back(id);
    }
  }
}

std::vector<WeightId> only_matrices(std::vector<WeightId> ids) {
  std::erase_if(ids, [](WeightId id) { return !id.is_matrix(); });
  return ids;
}

}  // namespace

std::vector<float> Rope::frequencies() const {
  std::vector<float> values(width / 2);
  for (size_t pair = 0; pair < values.size(); ++pair) {
    values[pair] = 1 / std::pow(base, 2.0 * pair / width) / (divisors.empty() ? 1 : divisors[pair]);
  }
  return values;
}

bool Architecture::has(WeightId id) const {
  if (id.part == Part::head && tied) return false;
  return family->names.contains(id.part) && (!id.bias || biased.contains(id.part));
}

Shape Architecture::shape(WeightId id) const {
  if (id.bias) return {1, WeightId{id.part}.is_vector() ? width : shape({id.part, id.layer}).rows};
  if (id.is_vector()) return {1, width};
  if (!id.in_block()) return {id.part == Part::positions ? context : vocabulary, width};
  const LayerShape& layer = layers[id.layer];
  switch (id.part) {
    case Part::query: return {layer.heads * layer.head_size, width};
    case Part::key:
    case Part::value: return {layer.key_heads * layer.head_size, width};
    case Part::output: return {width, layer.heads * layer.head_size};
    case Part::down: return {width, layer.mlp_width};
    default: return {layer.mlp_width, width};
  }
}

std::vector<WeightId> Architecture::weights() const {
  std::vector<WeightId> ids;
  append_weights(*this, Part::embedding, Part::positions, kOutsideBlocks, ids);
  for (int layer = 0; layer < layer_count(); ++layer)
    append_weights(*this, Part::attention_norm, Part::down, layer, ids);
  append_weights(*this, Part::final_norm, Part::head, kOutsideBlocks, ids);
  return ids;
}

std::vector<WeightId> Architecture::matrices() const { return only_matrices(weights()); }

std::vector<WeightId> Architecture::matrices(int layer) const {
  std::vector<WeightId> ids;
  append_weights(*this, Part::attention_norm, Part::down, layer, ids);
  return only_matrices(ids);
}

int64_t Architecture::parameters() const {
  int64_t count = 0;
  for (const WeightId id : weights()) count += shape(id).size();
  return count;
}

}  // namespace headwise
