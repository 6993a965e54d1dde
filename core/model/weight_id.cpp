#include "core/model/weight_id.h"

#include <array>
#include <format>

namespace headwise {

std::string_view name_of(Part part) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"embedding", "positions", "attention_norm", "query", "key", "value", "output",
                                       "mlp_norm", "gate", "up", "down", "final_norm", "head"});
  return kNames.at(static_cast<size_t>(part));
}

std::string name_of(WeightId id) {
  return std::format("{}{}{}", id.in_block() ? std::format("{}.", id.layer) : "", name_of(id.part),
                     id.bias ? ".bias" : "");
}

}  // namespace headwise
