#include "core/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>

#include "kernels/error.h"

namespace headwise {
namespace {

std::string reason(int error) {
  std::array<char, 256> message{};
  pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return message.data();
}

// Kept per thread, since a search is too brief to allocate for.
struct Workspace {
  std::shared_ptr<pcre2_match_data> data{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  std::shared_ptr<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

// The length of the escape that opens `text` if both engines read it alike, and otherwise zero.
size_t shared_escape_size(std::string_view text) {
  if (text.size() < 2) return 0;
  const auto letter = static_cast<unsigned char>(text[1]);
  if (std::isalnum(letter) == 0 || std::string_view("dDfnrt").find(text[1]) != std::string_view::npos) return 2;
  const size_t close = text.find('}');
  if (close == std::string_view::npos || text[2] != '{') return 0;
  // Only general categories, of one or two letters: by a script's name PCRE2 also means the punctuation that it uses.
  const bool category = (letter == 'p' || letter == 'P') && close <= 5;
  return category || letter == 'x' ? close + 1 : 0;
}

bool opens_shared_group(std::string_view text) {
  if (!text.starts_with("(?")) return !text.starts_with("(*");
  constexpr std::array kGroups{"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
  return std::ranges::any_of(kGroups, [&](const char* group) { return text.starts_with(group); });
}

}  // namespace

Regex::Regex(const std::string& pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  // In Oniguruma, ^ and $ always refer to lines.
  constexpr uint32_t kOptions = PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NO_AUTO_CAPTURE;
  const auto* source = reinterpret_cast<PCRE2_SPTR>(pattern.data());
  code_.reset(pcre2_compile(source, pattern.size(), kOptions, &error, &offset, nullptr), pcre2_code_free);
  if (!code_) {
    throw Error("the tokenizer's pattern {} is not valid ({}); restore tokenizer.json from its source", pattern,
                reason(error));
  }
  // Where the system forbids this, matching is only slower.
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
}

std::optional<Regex::Match> Regex::find(std::string_view text, size_t offset) const {
  thread_local const Workspace workspace;
  // A sound pattern backtracks a few times over each byte of a long word, which the fixed default would not allow.
  pcre2_set_match_limit(workspace.context.get(), std::min<size_t>(1'000'000 + 32 * text.size(), UINT32_MAX));
  const int result = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), offset,
                                 PCRE2_NO_UTF_CHECK, workspace.data.get(), workspace.context.get());
  if (result == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (result < 0) {
    throw Error("the tokenizer's pattern cannot cut this text into words ({}); break up its longest words",
                reason(result));
  }
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(workspace.data.get());
  return Match{.begin = bounds[0], .end = bounds[1]};
}

std::optional<std::string> translate_oniguruma(std::string_view pattern) {
  std::string result;
  bool in_class = false;
  while (!pattern.empty()) {
    // PCRE2's own \s also takes U+180E, which Unicode does not count as white space.
    if (pattern.starts_with("\\s") || pattern.starts_with("\\S")) {
      result += pattern[1] == 's' ? "\\p{White_Space}" : "\\P{White_Space}";
      pattern.remove_prefix(2);
      continue;
    }
    const char letter = pattern.front();
    const size_t size = letter == '\\' ? shared_escape_size(pattern) : 1;
    // Oniguruma nests and intersects classes, and reads {1,3}+ as a repeat of a repeat.
    const bool differs = in_class ? letter == '[' || pattern.starts_with("&&")
                                  : pattern.starts_with("}+") || (letter == '(' && !opens_shared_group(pattern));
    if (size == 0 || differs) return std::nullopt;
    if (letter == '[' || letter == ']') in_class = letter == '[';
    result += pattern.substr(0, size);
    pattern.remove_prefix(size);
  }
  return result;
}

}  // namespace headwise
