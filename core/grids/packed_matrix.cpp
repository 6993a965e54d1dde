#include "core/grids/packed_matrix.h"

#include <array>

#include "kernels/elementwise.h"

namespace headwise {

void PackedMatrix::append(const RoundedRows& rows, int64_t first_row) {
  const std::vector<std::byte> bytes =
      PackedRows(rows.values, rows.blocks, widths.of_rows(first_row, rows.values.rows())).download_bytes();
  codes.insert(codes.end(), bytes.begin(), bytes.end());
}

Tensor PackedMatrix::decoded(Device& device) const {
  const Tensor values = PackedRows(device, widths, std::array{std::span(codes)}).unpacked(0, widths.rows);
  return column_scales.empty() ? values : scaled(values, {.columns = Tensor::upload(device, column_scales)});
}

PackedMatrix packed(const RoundedRows& rows, TileWidths widths) {
  PackedMatrix matrix{.widths = std::move(widths)};
  matrix.append(rows, 0);
  return matrix;
}

}  // namespace headwise
