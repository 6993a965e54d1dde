#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/formats/gguf.h"

namespace headwise {

using Token = int32_t;

// A token that is cut out of the text before anything else happens to it.
struct AddedToken {
  Token token = 0;
  bool special = false;
  bool normalized = false;  // Sought after normalization, and not before.
  bool single_word = false;
  bool strips_left = false;  // Swallows the white space on that side.
  bool strips_right = false;
  bool in_model = false;  // Also an ordinary token, which merging can reach.

  bool operator==(const AddedToken&) const = default;
};

struct Merge {
  Token left = 0;
  Token right = 0;
  Token result = 0;

  bool operator==(const Merge&) const = default;
};

// One step in cutting text into words. Both the matches and the gaps between them go on to the next step.
struct Split {
  std::string pattern;        // In Oniguruma's syntax. An empty one cuts nothing.
  bool prefix_space = false;  // First puts a space before any piece that lacks one.

  bool operator==(const Split&) const = default;
};

// Everything that defines a tokenizer, as plain data.
struct Vocabulary {
  // Spelled as in tokenizer.json: in the byte alphabet, but added tokens in plain text. Unused ids are empty.
  std::vector<std::string> tokens;
  std::optional<Token> begin_token;
  std::optional<Token> end_token;
  bool adds_begin_token = false;
  std::string chat_template;
  std::vector<Token> stop_tokens;  // All that end generation, in rising order. The end token is among them.
  std::optional<Token> padding_token;
  std::optional<Token> unknown_token;
  std::vector<AddedToken> added_tokens;  // In rising order.
  bool normalizes_to_nfc = false;
  std::vector<Split> splits;
  std::vector<Merge> merges;    // The first is applied first.
  bool ignores_merges = false;  // For a word that is itself a token.

  bool operator==(const Vocabulary&) const = default;
};

// The small files that a model's folder holds beside its weights, and that a native file carries inside it.
struct ModelTexts {
  static constexpr std::array kNames{"config.json",    "generation_config.json", "special_tokens_map.json",
                                     "tokenizer.json", "tokenizer_config.json",  "chat_template.jinja"};

  Path source;
  std::map<std::string, std::string> files;

  Json json(const std::string& name) const { return parse_json(files.at(name), (source / name).string()); }
};

ModelTexts read_model_texts(const Path& folder);

// From tokenizer.json and its companions.
Vocabulary read_vocabulary(const ModelTexts& texts);
inline Vocabulary read_vocabulary(const Path& folder) { return read_vocabulary(read_model_texts(folder)); }
Vocabulary read_vocabulary(const GgufMetadata& metadata);

// Sets the tokenizer's keys, padded to one token for each of the embedding's `rows`.
void write_vocabulary(const Vocabulary& vocabulary, int64_t rows, GgufMetadata& metadata);

}  // namespace headwise
