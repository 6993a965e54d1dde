#include "core/methods/entropy_penalty.h"

#include <algorithm>
#include <array>

#include "kernels/elementwise.h"

namespace headwise {

void sharpen_head(const ScoreMatrix& queries, const ScoreMatrix& keys, int64_t head, const HeadScores& sample,
                  const Progress& progress) {
  constexpr std::array kGains{1.F, 1.01F, 1.03F, 1.06F, 1.1F, 1.15F};
  const int64_t key = sample.key_of(head);
  const HeadRows original{queries.original(head), keys.original(key)};
  double least = kHuge;
  for (const float clipping : {1.F, 0.5F, 0.F}) {
    const ScoreMatrix::Draft draft = queries.round(head, clipping);
    const std::vector<double> losses = sample.induction_losses(original, {draft.rows, keys.draft(key).rows}, kGains);
    const auto best = std::ranges::min_element(losses);
    if (*best < least) {
      least = *best;
      const float gain = kGains[best - losses.begin()];
      queries.accept(head, {times(draft.rows, gain), times(draft.scales, gain)});
    }
    progress.throw_if_stopped();
  }
}

}  // namespace headwise
