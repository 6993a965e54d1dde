#include "core/base/progress.h"

#include <algorithm>
#include <utility>

namespace headwise {

Stage::Stage(Progress progress, std::string name, double total)
    : progress_(std::move(progress)), name_(std::move(name)), total_(total) {
  progress_.throw_if_stopped();
  report(0);
}

void Stage::advance(double work) {
  constexpr double kSmallestStep = 0.001;
  progress_.throw_if_stopped();
  done_ += work;
  const double fraction = total_ > 0 ? std::min(done_ / total_, 1 - kSmallestStep) : 0;
  if (fraction - reported_ >= kSmallestStep) report(fraction);
}

void Stage::finish() { report(1); }

void Stage::report(double fraction) {
  reported_ = fraction;
  if (!progress_.sink) return;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const auto left = fraction > 0 ? std::optional(seconds * (1 - fraction) / fraction) : std::nullopt;
  progress_.sink({.stage = name_, .fraction = fraction, .seconds = seconds, .seconds_left = left});
}

}  // namespace headwise
