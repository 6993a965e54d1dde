#include "core/base/progress.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace headwise {

std::string format_duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (seconds < 10) return std::format("{:.1f} s", seconds);
  if (whole < 60) return std::format("{} s", whole);
  if (whole < 3600) return std::format("{} min {} s", whole / 60, whole % 60);
  return std::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

std::string describe(const ProgressUpdate& update) {
  return std::format("{}: {:.0f}%{}", update.stage, std::floor(100 * update.fraction),
                     update.seconds_left ? std::format(", {} left", format_duration(*update.seconds_left)) : "");
}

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
  const double seconds = stopwatch_.seconds();
  const auto left = fraction > 0 ? std::optional(seconds * (1 - fraction) / fraction) : std::nullopt;
  progress_.sink({.stage = name_, .fraction = fraction, .seconds = seconds, .seconds_left = left});
}

}  // namespace headwise
