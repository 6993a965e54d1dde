#pragma once

#include "kernels/packed.h"
#include "kernels/rounding.h"

namespace headwise {

// A matrix as a native file stores it. A weight is `(step * code + base) * column_scale`.
struct PackedMatrix {
  TileWidths widths;
  std::vector<std::byte> codes;
  std::vector<float> column_scales;  // Empty if they are all 1.

  // Adds the next rows, which must start a band.
  void append(const RoundedRows& rows, int64_t first_row);
  Tensor decoded(Device& device) const;
};

PackedMatrix packed(const RoundedRows& rows, TileWidths widths);

}  // namespace headwise
