#include "kernels/tensor.h"

#include <algorithm>

#include "kernels/elementwise.h"
#include "kernels/error.h"

namespace headwise {

void expect(bool condition, const char* what) {
  if (!condition) throw Error("internal error: expected {}; please report this", what);
}

Tensor::Tensor(Device& device, int64_t rows, int64_t columns, NumberType type)
    : device_(&device), view_{.rows = rows, .columns = columns, .stride = columns, .type = type} {
  const int64_t capacity = std::max<int64_t>(bytes(), 1);
  view_.data = device.allocate(capacity);
  memory_.reset(view_.data, [&device, capacity](void* memory) { device.release(memory, capacity); });
}

Tensor Tensor::zeros(Device& device, int64_t rows, int64_t columns, NumberType type) {
  Tensor tensor(device, rows, columns, type);
  device.clear(tensor.view_.data, tensor.bytes());
  return tensor;
}

Tensor Tensor::upload(Device& device, std::span<const std::byte> bytes, int64_t rows, NumberType type) {
  Tensor tensor(device, rows, std::ssize(bytes) / size_of(type) / rows, type);
  expect(tensor.bytes() == std::ssize(bytes), "whole rows");
  device.upload(bytes.data(), tensor.view_.data, tensor.bytes());
  return tensor;
}

Tensor Tensor::upload(Device& device, std::span<const float> values, int64_t rows) {
  return upload(device, std::as_bytes(values), rows, NumberType::f32);
}

Tensor Tensor::upload(Device& device, std::span<const int32_t> values) {
  return upload(device, std::as_bytes(values), 1, NumberType::i32);
}

Tensor Tensor::window(int64_t offset, int64_t rows, int64_t columns, int64_t stride) const {
  Tensor part = *this;
  part.view_ = {view_.row<std::byte>() + offset * size_of(type()), rows, columns, stride, type()};
  return part;
}

Tensor Tensor::slice_rows(int64_t first, int64_t count) const {
  expect(first >= 0 && count >= 0 && first + count <= rows(), "rows inside the tensor");
  return window(first * view_.stride, count, columns(), view_.stride);
}

Tensor Tensor::slice_columns(int64_t first, int64_t count) const {
  expect(first >= 0 && count >= 0 && first + count <= columns(), "columns inside the tensor");
  return window(first, rows(), count, view_.stride);
}

Tensor Tensor::reshaped(int64_t rows, int64_t columns) const {
  expect(contiguous() && rows * columns <= size(), "a contiguous tensor that is large enough");
  return window(0, rows, columns, columns);
}

Tensor Tensor::diagonal() const {
  expect(rows() == columns(), "a square matrix");
  return window(0, rows(), 1, view_.stride + 1);
}

std::vector<std::byte> Tensor::download_bytes() const {
  expect(contiguous(), "a contiguous tensor");
  std::vector<std::byte> host(bytes());
  device_->download(view_.data, host.data(), bytes());
  return host;
}

std::vector<float> Tensor::download() const {
  const Tensor floats = converted(*this, NumberType::f32);
  std::vector<float> host(size());
  device_->download(floats.view_.data, host.data(), floats.bytes());
  return host;
}

}  // namespace headwise
