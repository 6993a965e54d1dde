#include "core/round/rounder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/model/matrix.h"

namespace headwise {

std::vector<int32_t> nested_order(std::span<const float> diagonal, GridShape shape) {
  std::vector<double> column(diagonal.size());
  std::vector<double> group(diagonal.size() / shape.group);
  std::vector<double> block(diagonal.size() / shape.block);
  for (size_t j = 0; j < diagonal.size(); ++j) {
    column[j] = std::log(diagonal[j] + 1e-30);
    group[j / shape.group] += column[j];
    block[j / shape.block] += column[j];
  }
  std::vector<int32_t> order(diagonal.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int32_t j) {
    return std::tuple(-block[j / shape.block], j / shape.block, -group[j / shape.group], j / shape.group, -column[j],
                      j);
  });
  return order;
}

std::vector<Tensor> slabs_of(const Tensor& matrix) {
  const int64_t rows = slab_rows(matrix.device(), matrix.columns());
  std::vector<Tensor> slabs;
  for (int64_t first = 0; first < matrix.rows(); first += rows) {
    slabs.push_back(matrix.slice_rows(first, std::min(rows, matrix.rows() - first)));
  }
  return slabs;
}

float damping_for(const Hessian& hessian, int64_t tokens) {
  constexpr float kDamping = 0.3F;
  constexpr float kAmpleTokensPerColumn = 8;
  const float shortage = kAmpleTokensPerColumn * hessian.matrix.columns() / tokens;
  return kDamping * std::sqrt(std::max(shortage, 1.F));
}

Rounder::Rounder(Hessian hessian, int64_t tokens)
    : hessian_(std::move(hessian)), damping_(damping_for(hessian_, tokens)) {}

RoundedRows Rounder::round(const Tensor& rows, const Grid& grid) {
  return round_with_feedback(rows, factor(shape_of(grid)), grid);
}

const FeedbackFactor& Rounder::factor(GridShape shape) {
  if (const std::pair sizes(shape.block, shape.group); sizes != factored_for_) {
    const std::vector<int32_t> order = nested_order(hessian_.diagonal, shape);
    factor_ = {};  // Frees the old one first.
    factor_ = {Tensor::upload(hessian_.matrix.device(), order), inverse_factor(hessian_, order, damping_)};
    factored_for_ = sizes;
  }
  return factor_;
}

}  // namespace headwise
