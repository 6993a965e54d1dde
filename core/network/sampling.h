#pragma once

#include <random>
#include <span>

#include "core/text/vocabulary.h"

namespace headwise {

struct SamplingOptions {
  double temperature = 0.8;  // Zero always takes the likeliest token.
  int64_t top_k = 40;        // Zero keeps every token.
  double top_p = 0.95;       // The likeliest tokens are kept until they hold this much probability.
  uint32_t seed = 0;
};

class Sampler {
 public:
  explicit Sampler(const SamplingOptions& options) : options_(options), random_(options.seed) {}

  Token draw(std::span<const float> logits);

 private:
  SamplingOptions options_;
  std::mt19937 random_;
};

}  // namespace headwise
