#include "core/network/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/error.h"

namespace headwise {

Token Sampler::draw(std::span<const float> logits) {
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    throw Error("the model's output is not finite, so its weights are damaged; download or export it again");
  }
  if (options_.temperature == 0) return static_cast<Token>(std::ranges::max_element(logits) - logits.begin());

  std::vector<Token> tokens(logits.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  const int64_t kept = options_.top_k > 0 ? std::min(options_.top_k, std::ssize(tokens)) : std::ssize(tokens);
  std::ranges::partial_sort(tokens, tokens.begin() + kept, {}, [&](Token t) { return std::pair(-logits[t], t); });

  std::vector<double> cumulative(kept);
  double total = 0;
  for (int64_t rank = 0; rank < kept; ++rank) {
    total += std::exp((logits[tokens[rank]] - logits[tokens.front()]) / options_.temperature);
    cumulative[rank] = total;
  }
  const double nucleus = *std::ranges::lower_bound(cumulative, options_.top_p * total);
  return tokens[std::ranges::upper_bound(cumulative, random_() * 0x1p-32 * nucleus) - cumulative.begin()];
}

}  // namespace headwise
