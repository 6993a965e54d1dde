#include <iostream>

#include "app/cli/command_line.h"
#include "app/cli/reports.h"
#include "app/cli/terminal.h"
#include "core/jobs/profile.h"

namespace headwise {
namespace {

Report inspect(const Arguments& arguments, const Progress& progress) {
  const Profile profile = outline_model(arguments.model, progress);
  const bool plain = arguments.method == "rtn";
  const int64_t context = arguments.context.value_or(0);
  return inspect_report(profile,
                        plain ? plain_sizes(profile.architecture, arguments.code_bits, arguments.group, context)
                              : gguf_sizes(profile, arguments.target, context),
                        plain, context);
}

Report run(const Arguments& arguments, const Progress& progress) {
  const std::string& model = arguments.model;
  if (arguments.command == Command::inspect) return inspect(arguments, progress);
  if (arguments.command == Command::tokenize) return tokenize_report(tokenize_file(model, arguments.text, progress));

  Machine machine(arguments.machine);
  if (!machine.notice().empty()) std::cerr << machine.notice() << '\n';
  if (arguments.command == Command::profile) {
    return profile_report(profile_model(
        {model, arguments.profile, !arguments.no_probes, arguments.output, arguments.csv}, machine, progress));
  }
  if (arguments.command == Command::quantize) {
    return quantize_report(
        quantize_model({model, *arguments.target, *arguments.output, arguments.profile}, machine, progress),
        *arguments.output);
  }
  return evaluate_report(evaluate_model(
      {model, arguments.reference, arguments.text, arguments.context, arguments.windows}, machine, progress));
}

}  // namespace
}  // namespace headwise

int main(int argc, char** argv) {
  using namespace headwise;
  try {
    const auto parsed = parse_command_line(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    const auto& arguments = std::get<Arguments>(parsed);
    ProgressLine line;
    Report report = run(arguments, {[&](const ProgressUpdate& update) { line.show(update); }, stop_on_signal()});
    report.json["seconds"] = line.seconds_by_stage();
    std::cout << (arguments.json ? dump_json(report.json, 2) + '\n' : report.text) << std::flush;
    if (std::cout) return 0;
    std::cerr << "headwise: cannot write the result; check where standard output leads\n";
  } catch (const Cancelled&) {
    std::cerr << "headwise: stopped; no file was changed\n";
    exit_by_signal();
  } catch (const std::bad_alloc&) {
    std::cerr << "headwise: out of memory; close other programs or lower --memory\n";
  } catch (const std::exception& error) {
    std::cerr << "headwise: " << error.what() << '\n';
  }
  return 1;
}
