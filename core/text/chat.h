#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace headwise {

struct Turn {
  std::string role;
  std::string content;
};

// The conversation in the turn format that `chat_template` uses, or nothing if that format is not one we recognise.
// Roles are system, user and assistant. Unless the assistant spoke last, the text ends by opening its turn. There is no
// leading begin token and no default system prompt. `end_token` is for the formats that close turns with the model's
// own.
std::optional<std::string> format_chat(std::string_view chat_template, std::span<const Turn> turns,
                                       std::string_view end_token = "</s>");

}  // namespace headwise
