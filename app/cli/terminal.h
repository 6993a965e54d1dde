#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/progress.h"

namespace headwise {

// Shows progress on standard error: one line that is redrawn on a terminal, and an occasional line in a log.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const ProgressUpdate& update);
  const std::map<std::string, double>& seconds_by_stage() const { return seconds_by_stage_; }

 private:
  std::map<std::string, double> seconds_by_stage_;
  bool is_terminal_;
  bool is_drawn_ = false;
  double shown_at_ = 0;
};

// Turns SIGINT, SIGTERM and SIGHUP into a request to stop. A second signal ends the program at once.
// Call it before any other thread starts.
std::stop_token stop_on_signal();

// Ends the program by the signal that stopped it, so that a shell's loop ends too.
[[noreturn]] void exit_by_signal();

// The first column is aligned left, and the others right.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

// 1234567 as 1,234,567.
std::string with_commas(int64_t number);

}  // namespace headwise
