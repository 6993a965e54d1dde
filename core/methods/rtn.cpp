#include "core/methods/rtn.h"

namespace headwise {

TileWidths even_tiles(const Architecture& model, const Plan& plan, WeightId matrix) {
  return UnitLayout(model, matrix).tile_widths(plan.widths.at(matrix));
}

PackedMatrix RtnMethod::pack(WeightId matrix) {
  const TileWidths widths = even_tiles(original_.architecture(), plan_, matrix);
  return packed(round_within_ranges(original_.load(device_, matrix), widths.by_row(device_)), widths);
}

}  // namespace headwise
