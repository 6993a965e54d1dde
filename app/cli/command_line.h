#pragma once

#include <variant>

#include "core/jobs/machine.h"
#include "core/plan/planner.h"
#include "core/profile/profiler.h"

namespace headwise {

enum class Command { inspect, tokenize, profile, quantize, eval };

// What the user typed. Each command reads the fields that it has options for.
struct Arguments {
  Command command = Command::inspect;
  std::string model;
  bool json = false;
  MachineOptions machine;
  ProfileOptions profile;
  std::optional<Target> target;
  std::optional<Path> output;
  std::optional<Path> csv;
  bool no_probes = false;
  Path text;
  std::optional<std::string> reference;
  std::optional<int64_t> context;
  int64_t windows = 16;
  std::string method = "headwise";
  std::optional<int> code_bits;
  std::optional<int64_t> group;
};

// The arguments, or an exit status if there is nothing more to do: 0 after --help, and 2 for a wrong command line.
std::variant<Arguments, int> parse_command_line(int argc, char** argv);

}  // namespace headwise
