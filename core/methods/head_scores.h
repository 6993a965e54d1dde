#pragma once

#include "core/model/weights.h"
#include "core/round/gptq.h"
#include "kernels/attention.h"

// What FRAQ's two role calibrations work on. Here a head's rows of Q or K carry their biases as one more column, and
// its inputs a 1 to match.
namespace headwise {

Tensor with_bias_column(const Weights& weights, WeightId matrix, Device& device);

// Q or K of one layer, before and after rounding. It starts as GPTQ rounds it.
class ScoreMatrix {
 public:
  // One head's rows, rounded.
  struct Draft {
    Tensor rows;
    Tensor scales;
  };

  ScoreMatrix(const Weights& original, WeightId matrix, const TileWidths& widths, const GptqRounder& rounder,
              Device& device);

  Tensor original(int64_t head) const { return original_.slice_rows(head * head_size_, head_size_); }
  Draft draft(int64_t head) const;
  void accept(int64_t head, const Draft& draft) const;

  // Other roundings of a head: by GPTQ with more or less clipping, or with feedback between rows under `metric`.
  Draft round(int64_t head, float clipping) const;
  Draft round(int64_t head, const Tensor& target, const Tensor& metric) const;

  RoundedRows rounded() const;
  Tensor biases() const;

 private:
  Tensor weights_of(const Tensor& rows) const { return rows.slice_columns(0, rows.columns() - 1); }
  Draft drafted(const Tensor& target, const RoundedRows& rows) const;

  const GptqRounder& rounder_;
  int64_t head_size_;
  Tensor widths_;
  Tensor original_;
  Draft all_;
};

struct HeadRows {
  Tensor query;
  Tensor key;
};

// Single heads' attention on some windows of a layer's inputs, and the two calibrations' objectives there.
class HeadScores {
 public:
  HeadScores(const Tensor& inputs, int64_t length, const LayerShape& shape);

  int64_t key_of(int64_t head) const { return head / members_; }

  // The squared error of the scores that a query can see, over their own square.
  double score_error(const HeadRows& original, const HeadRows& rounded) const;
  // The same of the queries, plus the mean rise in a query's entropy, in nats.
  double induction_loss(const HeadRows& original, const HeadRows& rounded) const;
  // That for each gain on the rounded query.
  std::vector<double> induction_losses(const HeadRows& original, const HeadRows& rounded,
                                       std::span<const float> gains) const;

 private:
  Heads heads_of(const HeadRows& rows) const;

  Tensor inputs_;
  HeadLayout layout_;
  int64_t members_;
  Tensor rotation_;
};

}  // namespace headwise
