#include "core/methods/head_scores.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/round/waves.h"
#include "kernels/distributions.h"
#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

Tensor with_column(const Tensor& rows, const Tensor& column) {
  const Tensor wider = Tensor::zeros(rows.device(), rows.rows(), rows.columns() + 1);
  copy(rows, wider.slice_columns(0, rows.columns()));
  if (column) copy(copied(column).reshaped(rows.rows(), 1), wider.slice_columns(rows.columns(), 1));
  return wider;
}

std::vector<double> entropies(const Heads& heads) {
  const auto term = [](double p) { return p > 0 ? -p * std::log(p) : 0; };
  std::vector<double> result;
  for (const AttentionRow& row : describe_attention(attention_scores(heads), heads, {})) {
    result.push_back(term(row.on_first) + term(1 - row.on_first) + (1 - row.on_first) * row.rest_entropy);
  }
  return result;
}

double relative_square(const Tensor& original, const Tensor& rounded) {
  return sum_of_squares(difference(original, rounded)) / std::max(sum_of_squares(original), 1e-30);
}

}  // namespace

Tensor with_bias_column(const Weights& weights, WeightId matrix, Device& device) {
  const WeightId bias{matrix.part, matrix.layer, true};
  return with_column(weights.load(device, matrix),
                     weights.architecture().has(bias) ? weights.load(device, bias) : Tensor());
}

ScoreMatrix::ScoreMatrix(const Weights& original, WeightId matrix, const TileWidths& widths, const GptqRounder& rounder,
                         Device& device)
    : rounder_(rounder),
      head_size_(original.architecture().layers[matrix.layer].head_size),
      widths_(widths.by_row(device)),
      original_(with_bias_column(original, matrix, device)),
      all_(drafted(original_, rounder.round(weights_of(original_), widths_))) {}

ScoreMatrix::Draft ScoreMatrix::drafted(const Tensor& target, const RoundedRows& rows) const {
  Draft draft{copied(target), rows.blocks};
  copy(rows.values, weights_of(draft.rows));
  return draft;
}

ScoreMatrix::Draft ScoreMatrix::draft(int64_t head) const {
  return {all_.rows.slice_rows(head * head_size_, head_size_), all_.scales.slice_rows(head * head_size_, head_size_)};
}

void ScoreMatrix::accept(int64_t head, const Draft& draft) const {
  copy(draft.rows, this->draft(head).rows);
  copy(draft.scales, this->draft(head).scales);
}

ScoreMatrix::Draft ScoreMatrix::round(int64_t head, float clipping) const {
  return drafted(original(head), rounder_.round(weights_of(original(head)),
                                                widths_.slice_rows(head * head_size_, head_size_), clipping));
}

ScoreMatrix::Draft ScoreMatrix::round(int64_t head, const Tensor& target, const Tensor& metric) const {
  constexpr float kDamping = 0.05F;
  const Tensor widths = widths_.slice_rows(head * head_size_, head_size_);
  return drafted(target,
                 round_in_waves(weights_of(target), metric, kDamping, expected_error_sizes(weights_of(target), widths),
                                [&](const Tensor& rows, const Tensor& indices) {
                                  return rounder_.round(rows, gathered(widths, {.rows = indices}));
                                }));
}

RoundedRows ScoreMatrix::rounded() const { return {.values = weights_of(all_.rows), .blocks = all_.scales}; }

Tensor ScoreMatrix::biases() const {
  return copied(all_.rows.slice_columns(all_.rows.columns() - 1, 1)).reshaped(1, all_.rows.rows());
}

HeadScores::HeadScores(const Tensor& inputs, int64_t length, const LayerShape& shape)
    : inputs_(with_column(inputs, Tensor::upload(inputs.device(), std::vector<float>(inputs.rows(), 1)))),
      layout_{length, 1, 1},
      members_(shape.heads / shape.key_heads) {
  if (shape.rope.width > 0) rotation_ = rotation_table(inputs.device(), shape.rope.frequencies(), length);
}

Heads HeadScores::heads_of(const HeadRows& rows) const {
  return {.queries = split_heads(product(inputs_, transposed(rows.query)), layout_, rotation_),
          .keys = split_heads(product(inputs_, transposed(rows.key)), layout_, rotation_),
          .layout = layout_,
          .score_scale = 1 / std::sqrt(static_cast<float>(rows.query.rows()))};
}

double HeadScores::score_error(const HeadRows& original, const HeadRows& rounded) const {
  const auto visible_scores = [&](const HeadRows& rows) {
    Tensor scores = attention_scores(heads_of(rows));
    for (int64_t first = 0; first < scores.rows(); first += layout_.length) {
      clear_upper_triangle(scores.slice_rows(first, layout_.length));
    }
    return scores;
  };
  return relative_square(visible_scores(original), visible_scores(rounded));
}

double HeadScores::induction_loss(const HeadRows& original, const HeadRows& rounded) const {
  return induction_losses(original, rounded, std::array{1.F}).front();
}

std::vector<double> HeadScores::induction_losses(const HeadRows& original, const HeadRows& rounded,
                                                 std::span<const float> gains) const {
  const Heads exact = heads_of(original);
  const std::vector<double> before = entropies(exact);
  const Heads unscaled = heads_of(rounded);
  std::vector<double> losses;
  for (const float gain : gains) {
    Heads heads = unscaled;
    heads.queries = times(unscaled.queries, gain);
    const std::vector<double> after = entropies(heads);
    double rise = 0;
    for (size_t query = 0; query < after.size(); ++query) rise += std::max(after[query] - before[query], 0.0);
    losses.push_back(relative_square(exact.queries, heads.queries) + rise / std::ssize(after));
  }
  return losses;
}

}  // namespace headwise
