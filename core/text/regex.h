#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace headwise {

// A compiled pattern in PCRE2's syntax. Threads may share one.
class Regex {
 public:
  struct Match {
    size_t begin = 0;
    size_t end = 0;
  };

  explicit Regex(const std::string& pattern);

  // The first match at or after `offset`. `text` must be valid UTF-8, and `offset` between its characters.
  std::optional<Match> find(std::string_view text, size_t offset = 0) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

// A pattern of tokenizer.json in PCRE2's syntax, or nothing if it uses a feature on which the two engines disagree.
std::optional<std::string> translate_oniguruma(std::string_view pattern);

}  // namespace headwise
