#include "kernels/elementwise.h"

#include "kernels/bodies/kernel.h"

namespace headwise {

void copy(const Tensor& from, const Tensor& to) {
  expect(from.rows() == to.rows() && from.columns() == to.columns(), "tensors of one shape");
  to.device().run({ScaleKernel{.from = from.view(), .to = to.view()}}, to.rows());
}

Tensor copied(const Tensor& from, NumberType type) { return scaled(from, {}, type); }

Tensor converted(const Tensor& from, NumberType type) {
  return from.type() == type && from.contiguous() ? from : copied(from, type);
}

Tensor scaled(const Tensor& from, const Factors& factors, NumberType type) {
  expect(!factors.rows || factors.rows.size() == from.rows(), "a factor for each row");
  expect(!factors.columns || factors.columns.size() == from.columns(), "a factor for each column");
  Tensor to(from.device(), from.rows(), from.columns(), type);
  to.device().run({ScaleKernel{from.view(), to.view(), factors.rows.view(), factors.columns.view()}}, to.rows());
  return to;
}

Tensor transposed_copy(const Tensor& from) {
  Tensor to(from.device(), from.columns(), from.rows(), from.type());
  to.device().run({TransposeKernel{from.view(), to.view()}}, to.rows());
  return to;
}

Tensor gathered(const Tensor& from, const Selection& selection) {
  Tensor to(from.device(), selection.rows ? selection.rows.size() : from.rows(),
            selection.columns ? selection.columns.size() : from.columns());
  to.device().run({GatherKernel{from.view(), to.view(), selection.rows.view(), selection.columns.view()}}, to.rows());
  return to;
}

void add(const Tensor& to, const Tensor& term) {
  expect(term.type() == NumberType::f32 && term.columns() == to.columns() && to.rows() % term.rows() == 0,
         "an f32 term that tiles the sum");
  to.device().run({AddKernel{to.view(), term.view()}}, to.rows());
}

void mirror_lower_triangle(const Tensor& matrix) {
  matrix.device().run({UpperTriangleKernel{.matrix = matrix.view(), .mirror = true}}, matrix.rows());
}

void clear_upper_triangle(const Tensor& matrix) {
  matrix.device().run({UpperTriangleKernel{.matrix = matrix.view(), .mirror = false}}, matrix.rows());
}

}  // namespace headwise
