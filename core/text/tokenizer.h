#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/vocabulary.h"

namespace headwise {

// Whether text that spells a special token, such as <|im_end|>, becomes that token.
enum class SpecialTokens { match, as_text };

// Byte-level BPE that gives the ids of Hugging Face's tokenizers. Threads may share one.
class Tokenizer {
 public:
  explicit Tokenizer(Vocabulary vocabulary);
  Tokenizer(Tokenizer&&) noexcept;
  Tokenizer& operator=(Tokenizer&&) noexcept;
  ~Tokenizer();

  const Vocabulary& vocabulary() const;
  // Adds no begin or end token. `text` must be UTF-8.
  std::vector<Token> encode(std::string_view text, SpecialTokens special = SpecialTokens::match) const;
  // The tokens' bytes, which may begin or end inside a character. An id that has no token gives none.
  std::string decode(std::span<const Token> tokens) const;

 private:
  struct Tables;
  class Encoder;
  std::unique_ptr<Tables> tables_;
};

}  // namespace headwise
