#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace headwise {

// Whether a name is safe as one part of a path and of an address. Every name that a server gives must pass this.
inline bool is_plain_name(std::string_view name) {
  constexpr size_t kLongest = 200;
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  return !name.empty() && name.size() <= kLongest && name.front() != '.' &&
         name.find_first_not_of(kLetters) == std::string_view::npos;
}

inline bool is_commit(std::string_view name) {
  return name.size() == 40 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

inline std::string trim_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

}  // namespace headwise
