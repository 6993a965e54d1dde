#include "core/text/chat.h"

#include <algorithm>
#include <array>
#include <format>

#include "kernels/error.h"

namespace headwise {
namespace {

// In the patterns, {0} is what was said and {1} is the model's end token.
struct TurnFormat {
  std::array<std::string_view, 2> marks;  // A template of this format contains both.
  std::string_view system;
  std::string_view user;
  std::string_view assistant;
  bool system_in_user_turn = false;
  std::string_view between_exchanges;
  bool prompts_for_reply = true;  // Otherwise the user's turn closes with all that a reply needs.
};

// The first that fits is taken, so a variant stands above the format that it resembles.
constexpr auto kFormats = std::to_array<TurnFormat>({
    // Phi-4
    {.marks = {"<|im_start|>", "<|im_sep|>"},
     .system = "<|im_start|>system<|im_sep|>{0}<|im_end|>",
     .user = "<|im_start|>user<|im_sep|>{0}<|im_end|>",
     .assistant = "<|im_start|>assistant<|im_sep|>{0}<|im_end|>"},
    // ChatML
    {.marks = {"<|im_start|>", "<|im_end|>"},
     .system = "<|im_start|>system\n{0}<|im_end|>\n",
     .user = "<|im_start|>user\n{0}<|im_end|>\n",
     .assistant = "<|im_start|>assistant\n{0}<|im_end|>\n"},
    // Llama 3
    {.marks = {"<|start_header_id|>", "<|eot_id|>"},
     .system = "<|start_header_id|>system<|end_header_id|>\n\n{0}<|eot_id|>",
     .user = "<|start_header_id|>user<|end_header_id|>\n\n{0}<|eot_id|>",
     .assistant = "<|start_header_id|>assistant<|end_header_id|>\n\n{0}<|eot_id|>"},
    // Llama 2
    {.marks = {"[INST]", "<<SYS>>"},
     .system = "<<SYS>>\n{0}\n<</SYS>>\n\n",
     .user = "[INST] {0} [/INST]",
     .assistant = " {0} {1}",
     .system_in_user_turn = true,
     .between_exchanges = "<s>",
     .prompts_for_reply = false},
    // Mistral with a system turn
    {.marks = {"[INST]", "[SYSTEM_PROMPT]"},
     .system = "[SYSTEM_PROMPT]{0}[/SYSTEM_PROMPT]",
     .user = "[INST]{0}[/INST]",
     .assistant = "{0}{1}"},
    // Mistral 7B, versions 0.1 and 0.2
    {.marks = {"[INST] ", " [/INST]"},
     .system = "{0}\n\n",
     .user = "[INST] {0} [/INST]",
     .assistant = " {0}{1}",
     .system_in_user_turn = true,
     .prompts_for_reply = false},
    // Mistral 7B, version 0.3
    {.marks = {"[INST] ", "[/INST]"},
     .system = "{0}\n\n",
     .user = "[INST] {0}[/INST]",
     .assistant = " {0}{1}",
     .system_in_user_turn = true,
     .prompts_for_reply = false},
    // Mistral Nemo
    {.marks = {"[INST]", "[/INST]"},
     .system = "{0}\n\n",
     .user = "[INST]{0}[/INST]",
     .assistant = "{0}{1}",
     .system_in_user_turn = true},
    // Gemma
    {.marks = {"<start_of_turn>", "<end_of_turn>"},
     .system = "{0}\n\n",
     .user = "<start_of_turn>user\n{0}<end_of_turn>\n",
     .assistant = "<start_of_turn>model\n{0}<end_of_turn>\n",
     .system_in_user_turn = true},
    // Phi-3
    {.marks = {"<|user|>", "<|end|>"},
     .system = "<|system|>\n{0}<|end|>\n",
     .user = "<|user|>\n{0}<|end|>\n",
     .assistant = "<|assistant|>\n{0}<|end|>\n"},
    // Zephyr
    {.marks = {"<|user|>", "eos_token"},
     .system = "<|system|>\n{0}{1}\n",
     .user = "<|user|>\n{0}{1}\n",
     .assistant = "<|assistant|>\n{0}{1}\n"},
});

}  // namespace

std::optional<std::string> format_chat(std::string_view chat_template, std::span<const Turn> turns,
                                       std::string_view end_token) {
  const auto is_in_template = [&](std::string_view mark) { return chat_template.find(mark) != std::string_view::npos; };
  const auto format = std::ranges::find_if(
      kFormats, [&](const TurnFormat& candidate) { return std::ranges::all_of(candidate.marks, is_in_template); });
  if (format == kFormats.end()) return std::nullopt;
  const auto fill = [&](std::string_view pattern, const std::string& content) {
    return std::vformat(pattern, std::make_format_args(content, end_token));
  };

  std::string text;
  std::string instructions;  // Those that wait for a user's turn to carry them.
  const auto add_user_turn = [&](const std::string& content) {
    if (!text.empty()) text += format->between_exchanges;
    text += fill(format->user, instructions + content);
    instructions.clear();
  };
  for (const auto& [role, content] : turns) {
    if (role == "system") {
      (format->system_in_user_turn ? instructions : text) += fill(format->system, content);
    } else if (role == "user") {
      add_user_turn(content);
    } else if (role == "assistant") {
      text += fill(format->assistant, content);
    } else {
      throw Error("a chat turn has the role '{}'; use system, user or assistant", role);
    }
  }
  if (!instructions.empty()) add_user_turn("");
  if (format->prompts_for_reply && !turns.empty() && turns.back().role != "assistant") {
    text += format->assistant.substr(0, format->assistant.find("{0}"));
  }
  return text;
}

}  // namespace headwise
