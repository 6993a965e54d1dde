#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device.h"

namespace headwise {

// A matrix in a device's memory. Copies and slices share that memory, and must not outlive the device.
// A vector is a matrix of one row.
class Tensor {
 public:
  Tensor() = default;
  // The content is undefined.
  Tensor(Device& device, int64_t rows, int64_t columns, NumberType type = NumberType::f32);

  static Tensor zeros(Device& device, int64_t rows, int64_t columns, NumberType type = NumberType::f32);
  static Tensor upload(Device& device, std::span<const std::byte> bytes, int64_t rows, NumberType type);
  static Tensor upload(Device& device, std::span<const float> values, int64_t rows = 1);
  static Tensor upload(Device& device, std::span<const int32_t> values);

  explicit operator bool() const { return device_ != nullptr; }
  Device& device() const { return *device_; }
  const View& view() const { return view_; }
  int64_t rows() const { return view_.rows; }
  int64_t columns() const { return view_.columns; }
  int64_t size() const { return view_.rows * view_.columns; }
  int64_t bytes() const { return size() * size_of(view_.type); }
  NumberType type() const { return view_.type; }
  bool contiguous() const { return view_.stride == view_.columns || view_.rows == 1; }

  Tensor slice_rows(int64_t first, int64_t count) const;
  Tensor slice_columns(int64_t first, int64_t count) const;
  // The first rows * columns elements of a contiguous tensor.
  Tensor reshaped(int64_t rows, int64_t columns) const;
  // A square matrix's diagonal, as one column.
  Tensor diagonal() const;

  std::vector<std::byte> download_bytes() const;
  // Converts from any floating type.
  std::vector<float> download() const;

 private:
  Tensor window(int64_t offset, int64_t rows, int64_t columns, int64_t stride) const;

  Device* device_ = nullptr;
  std::shared_ptr<void> memory_;
  View view_;
};

// Guards against a mistake in the program, never in its input.
void expect(bool condition, const char* what);

}  // namespace headwise
