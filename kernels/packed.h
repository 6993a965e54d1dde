#pragma once

#include "kernels/grids/native.h"
#include "kernels/tensor.h"

namespace headwise {

struct PackedView;

// The width of each tile of a matrix on the native grid, band after band.
struct TileWidths {
  int64_t rows = 0;
  int64_t columns = 0;
  int group = 0;
  std::vector<uint8_t> bits;

  int64_t bands() const { return ceil_div(rows, kBand); }
  int64_t groups() const { return columns / group; }
  int64_t packed_bytes() const;
  // `first` starts a band.
  TileWidths of_rows(int64_t first, int64_t count) const;
  // As rounding takes them: in f32, with a row for each of the matrix's and a column for each group.
  Tensor by_row(Device& device) const;
};

// A matrix on the native grid, packed, on a device.
class PackedRows {
 public:
  // `pieces` are its bytes, end to end.
  PackedRows(Device& device, const TileWidths& widths, std::span<const std::span<const std::byte>> pieces);
  // From values that lie on the grid of their `scales`.
  PackedRows(const Tensor& values, const Tensor& scales, const TileWidths& widths);

  int64_t rows() const { return rows_; }
  std::vector<std::byte> download_bytes() const { return lines_.download_bytes(); }
  Tensor unpacked(int64_t first_row, int64_t count) const;
  Tensor unpacked(const Tensor& row_indices) const;

  // outputs = inputs * W', all in f32, without unpacking. It is for a few tokens, and needs can_multiply().
  void multiply(const Tensor& inputs, const Tensor& outputs, bool accumulate) const;
  bool can_multiply() const;

 private:
  PackedRows(Device& device, const TileWidths& widths);
  PackedView view() const;

  int64_t rows_;
  int group_;
  Tensor widths_;
  Tensor starts_;
  Tensor lines_;
};

// The same product with a matrix of any floating type, as it is stored.
void multiply_stored(const Tensor& matrix, const Tensor& inputs, const Tensor& outputs, bool accumulate);

}  // namespace headwise
