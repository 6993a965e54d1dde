#include "app/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <utility>

namespace headwise {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::atomic<int> received_signal{SIGINT};

sigset_t stopping_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, for one, a signal is meant to stay ignored.
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

}  // namespace

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (is_drawn_) std::cerr << kClearLine;
}

void ProgressLine::show(const ProgressUpdate& update) {
  constexpr double kWorthMentioning = 0.5;
  if (update.fraction == 0) shown_at_ = 0;
  if (update.fraction == 1) {
    seconds_by_stage_[update.stage] += update.seconds;
    if (std::exchange(is_drawn_, false)) std::cerr << kClearLine;
    if (update.seconds >= kWorthMentioning)
      std::cerr << update.stage << ": " << format_duration(update.seconds) << '\n';
    return;
  }
  if (update.fraction > 0 ? update.seconds - shown_at_ < (is_terminal_ ? 0.2 : 10) : !is_terminal_) return;
  shown_at_ = update.seconds;
  is_drawn_ = is_terminal_;
  std::cerr << std::format("{}{}{}", is_terminal_ ? kClearLine : "", describe(update), is_terminal_ ? "" : "\n");
}

std::stop_token stop_on_signal() {
  // A file that outgrows its limit should fail like one on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const std::stop_source source;
  std::thread([signals, source] {
    int signal = 0;
    sigwait(&signals, &signal);
    received_signal = signal;
    source.request_stop();
    sigwait(&signals, &signal);
    exit_by_signal();
  }).detach();
  return source.get_token();
}

void exit_by_signal() {
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(received_signal);
  std::_Exit(EXIT_FAILURE);
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string table;
  for (const auto& row : rows) {
    table += std::format("{:<{}}", row.front(), widths.front());
    for (size_t column = 1; column < row.size(); ++column)
      table += std::format("  {:>{}}", row[column], widths[column]);
    table += '\n';
  }
  return table;
}

std::string with_commas(int64_t number) {
  std::string digits = std::to_string(number);
  for (int64_t at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

}  // namespace headwise
