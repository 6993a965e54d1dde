#pragma once

#include "core/methods/head_scores.h"

namespace headwise {

// What a layer's queries and keys are made from.
struct ScoreInputs {
  Tensor outer_product;
  Tensor mean;
  const LayerShape& shape;
  int64_t window_length;
};

// FRAQ's calibration of positional heads: it rounds their Q and K for the least squared error in their scores. Each
// side in turn is refitted to the other as rounded, and rounded under the other's energy, while that error falls.
// A shared K answers to every head that reads it.
void round_scores_jointly(const ScoreMatrix& queries, const ScoreMatrix& keys, std::span<const int64_t> positional,
                          const ScoreInputs& inputs, const Progress& progress);

}  // namespace headwise
