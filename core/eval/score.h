#pragma once

#include <optional>

#include "core/network/forward.h"

namespace headwise {

struct Score {
  struct Difference {
    double reference_perplexity = 0;
    double kl_mean = 0;
    double kl_error = 0;  // The standard error of the mean, taking tokens as independent.
    double same_top = 0;  // The share of tokens where both models rank the same word first.
  };

  int64_t tokens = 0;
  double perplexity = 0;
  std::optional<Difference> from_reference;
};

// A model, and its stream after the last block.
struct Outcome {
  const Weights& weights;
  const Stream& stream;
};

// Scores each window's predictions from position `first` on. The stage advances by head_work() for each row of logits.
Score score(const Outcome& model, const Outcome* reference, const Windows& windows, int64_t first,
            const Compute& compute, Stage& stage);

// Scores the second half of each window, as llama-perplexity does. `reference` may be null.
Score evaluate(const Weights& model, const Weights* reference, const Windows& windows, const Compute& compute,
               const Progress& progress, const std::string& stage_name);

}  // namespace headwise
