#include "core/text/tokenizer.h"

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/base/limits.h"
#include "core/text/added_tokens.h"
#include "core/text/merges.h"
#include "core/text/regex.h"
#include "core/text/unicode.h"
#include "kernels/error.h"

namespace headwise {
namespace {

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

template <class Value>
using TextMap = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

std::optional<Regex> compile(const Split& split) {
  if (split.pattern.empty()) return std::nullopt;
  if (const auto pattern = translate_oniguruma(split.pattern)) return Regex(*pattern);
  throw Error("the tokenizer's pattern {} uses syntax that Headwise cannot match exactly; choose another model",
              split.pattern);
}

}  // namespace

struct Tokenizer::Tables {
  explicit Tables(Vocabulary source);

  Vocabulary vocabulary;
  AddedTokenFinder raw_added;
  AddedTokenFinder normalized_added;
  std::vector<std::optional<Regex>> patterns;  // One for each split.
  std::array<std::optional<Token>, 256> byte_tokens;
  TextMap<Token> whole_words;  // Empty unless the vocabulary ignores merges.
  MergeTable merges;
  std::vector<std::string> token_bytes;
};

Tokenizer::Tables::Tables(Vocabulary source)
    : vocabulary(std::move(source)), merges(vocabulary.merges), token_bytes(vocabulary.tokens) {
  for (const Split& split : vocabulary.splits) patterns.push_back(compile(split));

  std::vector<bool> in_model(vocabulary.tokens.size(), true);
  for (const AddedToken& added : vocabulary.added_tokens) {
    const std::string& text = vocabulary.tokens.at(added.token);
    if (find_invalid_utf8(text)) throw Error("the added token {} is not UTF-8; export the model again", added.token);
    AddedTokenFinder& finder = added.normalized ? normalized_added : raw_added;
    finder.add(added.normalized && vocabulary.normalizes_to_nfc ? to_nfc(text) : text, added);
    in_model[added.token] = added.in_model;
  }
  for (Token token = 0; token < std::ssize(vocabulary.tokens); ++token) {
    auto bytes = in_model[token] ? spelled_bytes(vocabulary.tokens[token]) : std::nullopt;
    if (!bytes) continue;
    if (bytes->size() == 1) byte_tokens[static_cast<unsigned char>(bytes->front())] = token;
    if (vocabulary.ignores_merges) whole_words.emplace(*bytes, token);
    token_bytes[token] = *std::move(bytes);
  }
}

// One call of encode. Each method cuts its text finer and hands the pieces to the next.
class Tokenizer::Encoder {
 public:
  Encoder(const Tables& tables, SpecialTokens special)
      : tables_(tables), with_special_(special == SpecialTokens::match) {}

  std::vector<Token> encode(std::string_view text) && {
    for (const auto& [plain, token] : tables_.raw_added.cut(text, with_special_)) {
      add_normalized(tables_.vocabulary.normalizes_to_nfc ? std::string_view(to_nfc(plain)) : plain);
      if (token) tokens_.push_back(*token);
    }
    return std::move(tokens_);
  }

 private:
  static constexpr size_t kRememberedWords = 1 << 18;
  static constexpr size_t kRememberedWordBytes = 256;

  struct Extent {
    size_t begin;
    size_t end;
  };

  void add_normalized(std::string_view text) {
    for (const auto& [plain, token] : tables_.normalized_added.cut(text, with_special_)) {
      add_piece(plain, 0);
      if (token) tokens_.push_back(*token);
    }
  }

  void add_piece(std::string_view piece, size_t step) {
    if (piece.empty()) return;
    if (step == tables_.patterns.size()) return add_word(piece);
    if (tables_.vocabulary.splits[step].prefix_space && piece.front() != ' ') {
      return add_piece(std::string(" ").append(piece), step);
    }
    const std::optional<Regex>& pattern = tables_.patterns[step];
    size_t done = 0;
    for (size_t offset = 0; pattern && offset < piece.size();) {
      const auto match = pattern->find(piece, offset);
      if (!match) break;
      add_piece(piece.substr(done, match->begin - done), step + 1);
      add_piece(piece.substr(match->begin, match->end - match->begin), step + 1);
      offset = done = match->end;
      // An empty match cuts too, but must not be found again.
      if (match->begin == match->end && done < piece.size()) offset += first_character(piece.substr(done)).size();
    }
    add_piece(piece.substr(done), step + 1);
  }

  void add_word(std::string_view word) {
    if (const auto found = seen_.find(word); found != seen_.end()) {
      for (size_t i = found->second.begin; i < found->second.end; ++i) tokens_.push_back(tokens_[i]);
      return;
    }
    const size_t begin = tokens_.size();
    add_new_word(word);
    if (word.size() <= kRememberedWordBytes && seen_.size() < kRememberedWords) {
      seen_.emplace(word, Extent{.begin = begin, .end = tokens_.size()});
    }
  }

  void add_new_word(std::string_view word) {
    if (const auto found = tables_.whole_words.find(word); found != tables_.whole_words.end()) {
      return tokens_.push_back(found->second);
    }
    word_.clear();
    for (const char byte : word) {
      // Some vocabularies, SmolLM2's for one, lack a few bytes. Hugging Face drops them, and their neighbours meet.
      if (const auto token = tables_.byte_tokens[static_cast<unsigned char>(byte)]) word_.push_back(*token);
    }
    tables_.merges.apply(word_);
    tokens_.insert(tokens_.end(), word_.begin(), word_.end());
  }

  const Tables& tables_;
  bool with_special_;
  std::vector<Token> tokens_;
  TextMap<Extent> seen_;  // Where in tokens_ a word first stood.
  std::vector<Token> word_;
};

Tokenizer::Tokenizer(Vocabulary vocabulary) : tables_(std::make_unique<Tables>(std::move(vocabulary))) {}
Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer& Tokenizer::operator=(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

const Vocabulary& Tokenizer::vocabulary() const { return tables_->vocabulary; }

std::vector<Token> Tokenizer::encode(std::string_view text, SpecialTokens special) const {
  if (std::ssize(text) > limits::kTextBytes) {
    throw Error("the text to tokenize is past the limit of {} bytes; give a part of it", limits::kTextBytes);
  }
  if (const auto offset = find_invalid_utf8(text)) {
    throw Error("the text to tokenize is not UTF-8 at byte {}; convert it to UTF-8", *offset);
  }
  return Encoder(*tables_, special).encode(text);
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) {
    // A model can sample an embedding row that only pads the vocabulary.
    if (token >= 0 && token < std::ssize(tables_->token_bytes)) text += tables_->token_bytes[token];
  }
  return text;
}

}  // namespace headwise
