#include "app/cli/command_line.h"

#include <CLI/CLI.hpp>

#include <cmath>

#include "core/base/byte_size.h"
#include "core/base/limits.h"

namespace headwise {
namespace {

constexpr const char* kSourceModel = "A model's folder, or a hub id such as HuggingFaceTB/SmolLM2-135M-Instruct";

template <class Choice>
void add_choice(CLI::App& command, const std::string& name, Choice& value, const std::map<std::string, Choice>& choices,
                const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [&value, choices](const std::string& word) { value = choices.at(word); }, help)
      ->check(CLI::IsMember(choices))
      ->type_name("");
}

CLI::Option* add_size(CLI::App& command, const std::string& name, const std::function<void(int64_t)>& use,
                      const std::string& help) {
  const auto parse = [name, use](const std::string& text) {
    try {
      use(parse_byte_size(text));
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name("SIZE");
}

CLI::Validator between(int64_t low, int64_t high) { return CLI::Range(low, high).description(""); }

void add_target(CLI::App& command, Arguments& arguments) {
  auto* size = add_size(
      command, "--size", [&](int64_t bytes) { arguments.target = {Target::Kind::bytes, static_cast<double>(bytes)}; },
      "The whole file, at most: bytes, or 91MB, 4.5GB, 8GiB");
  const auto set_bits = [&](double bits) {
    if (std::isnan(bits) || bits < 1 || bits > 16) throw CLI::ValidationError("--bits", "give a number from 1 to 16");
    arguments.target = {Target::Kind::bits, bits};
  };
  command
      .add_option_function<double>("--bits", set_bits, "The whole file's bits per weight, at most; 16 rounds nothing")
      ->excludes(size);
}

void add_machine(CLI::App& command, MachineOptions& machine) {
  add_choice(command, "--device", machine.device,
             {{"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"cuda", DeviceChoice::cuda}},
             "Where to compute (default: auto, a CUDA card if there is one)");
  command.add_option("--threads", machine.threads, "CPU threads (default: every core)")->check(between(1, 1024));
  add_size(
      command, "--memory", [&](int64_t bytes) { machine.memory = bytes; },
      "Memory budget on the device; activations past half of it wait on disk (default: 80% of what is free)");
}

void add_calibration(CLI::App& command, Arguments& arguments) {
  ProfileOptions& profile = arguments.profile;
  add_choice(command, "--effort", profile.effort, {{"quick", Effort::quick}, {"standard", Effort::standard}},
             "quick calibrates on a quarter of the tokens (default: standard)");
  command
      .add_option("--calibration", profile.calibration_file, "UTF-8 text to calibrate on, in place of the bundled text")
      ->type_name("FILE");
  command
      .add_option("--calibration-tokens", profile.calibration_tokens, "How many tokens (default: set by the effort)")
      ->check(between(1, limits::kCalibrationTokens));
  command.add_flag("--keep-basis", profile.keep_basis,
                   "Do not rescale channels, so that the original's LoRAs still fit");
  command.add_option("--seed", profile.seed, "For the random draws (default: 0)");
  add_choice(command, "--precision", arguments.machine.precision,
             {{"auto", Precision::automatic}, {"fp32", Precision::fp32}, {"bf16", Precision::bf16}},
             "Of the products in calibration (default: auto, bf16 where the device has it)");
  add_machine(command, arguments.machine);
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command which, const std::string& name,
                      const std::string& help, const std::string& model_help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.preparse_callback([&arguments, which](size_t) { arguments.command = which; });
  command.add_option("MODEL", arguments.model, model_help)->required()->type_name("");
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  return command;
}

void add_inspect(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, Command::inspect, "inspect", "Show a model's shape, sizes and speed ceilings",
                  "A folder, a hub id, a config.json, a GGUF file or a saved profile");
  add_target(command, arguments);
  command.add_option("--method", arguments.method, "rtn counts plain rounding of the blocks (default: headwise)")
      ->check(CLI::IsMember({"headwise", "rtn"}))
      ->type_name("");
  command.add_option("--code-bits", arguments.code_bits, "With rtn: the bits of each code")
      ->check(CLI::IsMember({2, 3, 4, 5, 6, 7, 8, 16}));
  command.add_option("--group", arguments.group, "With rtn: weights under one scale (default: 128, 64 or 32)")
      ->check(between(1, limits::kWidth));
  command.add_option("--context", arguments.context, "Count a KV cache of this many tokens")
      ->check(between(0, limits::kContext));
  command.callback([&] {
    if (arguments.method == "rtn" ? arguments.target.has_value() : arguments.code_bits || arguments.group) {
      throw CLI::ValidationError(
          "--method rtn takes --code-bits and --group; the default method takes --size or --bits");
    }
  });
}

void add_tokenize(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, Command::tokenize, "tokenize", "Print a text's token ids",
                                  "A folder, a hub id or a GGUF file");
  command.add_option("FILE", arguments.text, "UTF-8 text")->required()->type_name("");
}

void add_profile(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, Command::profile, "profile",
                                  "Measure what each head does and what rounding costs", kSourceModel);
  command.add_option("-o,--output", arguments.output, "Save the profile, by custom as NAME.hwprofile")
      ->type_name("FILE");
  command.add_option("--csv", arguments.csv, "Save a table with a row for each head")->type_name("FILE");
  command.add_flag("--no-probes", arguments.no_probes, "Skip the check of predicted against measured costs");
  add_calibration(command, arguments);
  command.callback([&] {
    if (arguments.output.value_or("").extension() == ".gguf" || arguments.csv.value_or("").extension() == ".gguf") {
      throw CLI::ValidationError("profile writes no GGUF file; use quantize, or a name such as NAME.hwprofile");
    }
  });
}

void add_quantize(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, Command::quantize, "quantize",
                                  "Write the best GGUF file of a given size", kSourceModel);
  add_target(command, arguments);
  command.add_option("-o,--output", arguments.output, "The file to write")->required()->type_name("FILE");
  auto* format = command.add_option("--format", "The kind of output (default: from the output's ending)")
                     ->check(CLI::IsMember({"gguf"}));
  command.add_option("--method", arguments.method, "How to round (default: headwise)")
      ->check(CLI::IsMember({"headwise"}))
      ->type_name("");
  add_calibration(command, arguments);
  command.callback([&arguments, format] {
    if (!arguments.target) throw CLI::ValidationError("give a target, such as --size 91MB or --bits 5");
    if (format->empty() && arguments.output->extension() != ".gguf") {
      throw CLI::ValidationError("the output's name does not say its format; end it with .gguf, or add --format gguf");
    }
  });
}

void add_eval(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, Command::eval, "eval", "Measure perplexity, and KL from a reference",
                                  "A folder, a hub id or a GGUF file");
  command.add_option("--text", arguments.text, "UTF-8 text to score")->required()->type_name("FILE");
  command.add_option("--reference", arguments.reference, "The model to measure KL from")->type_name("MODEL");
  command.add_option("--context", arguments.context, "Tokens in a window (default: 512)")
      ->check(between(limits::kShortestWindow, limits::kContext));
  command.add_option("--windows", arguments.windows, "Windows to score, at most (default: 16)")
      ->check(between(1, limits::kContext));
  add_machine(command, arguments.machine);
}

}  // namespace

std::variant<Arguments, int> parse_command_line(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Headwise quantizes language models for llama.cpp, spending bits where they matter most.", "headwise");
  app.set_version_flag("--version", "headwise " HEADWISE_VERSION);
  app.require_subcommand(1);
  app.footer("Example: headwise quantize HuggingFaceTB/SmolLM2-135M-Instruct --size 91MB -o smol.gguf");
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    const std::string_view message = error.what();
    return std::format("{}{} (see --help)\n", message.starts_with("headwise: ") ? "" : "headwise: ", message);
  });
  for (const auto add : {add_inspect, add_tokenize, add_profile, add_quantize, add_eval}) add(app, arguments);
  try {
    if (argc < 2 || (argv[1][0] != '-' && app.get_subcommand_no_throw(argv[1]) == nullptr)) {
      throw CLI::ValidationError("start with a command: inspect, tokenize, profile, quantize or eval");
    }
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return arguments;
}

}  // namespace headwise
