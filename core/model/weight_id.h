#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace headwise {

// The parts of a model, in the order that a token meets them.
enum class Part : uint8_t {
  embedding,
  positions,
  attention_norm,
  query,
  key,
  value,
  output,
  mlp_norm,
  gate,
  up,
  down,
  final_norm,
  head,
};

constexpr int kOutsideBlocks = -1;

// One weight or bias, whatever a file calls it and whatever it is fused with there.
struct WeightId {
  Part part;
  int layer = kOutsideBlocks;
  bool bias = false;

  auto operator<=>(const WeightId&) const = default;

  bool in_block() const { return layer != kOutsideBlocks; }
  bool is_vector() const {
    return bias || part == Part::attention_norm || part == Part::mlp_norm || part == Part::final_norm;
  }
  // Whether it is one of the matrices that get rounded.
  bool is_matrix() const { return !is_vector() && part != Part::positions; }
};

std::string_view name_of(Part part);
// Such as "embedding" or "3.query". Stored profiles use these names.
std::string name_of(WeightId id);

}  // namespace headwise
