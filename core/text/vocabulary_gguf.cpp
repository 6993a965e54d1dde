#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "core/base/limits.h"
#include "core/text/merges.h"
#include "core/text/split_patterns.h"
#include "core/text/vocabulary.h"

namespace headwise {
namespace {

enum TokenType : int32_t { normal = 1, unknown = 2, control = 3, user_defined = 4, unused = 5 };

// llama.cpp reads no pattern from a file, only the name of one of its own.
struct PreTokenizer {
  std::string_view name;
  std::string_view pattern;
  bool isolates_digits = false;
  bool ignores_merges = false;
  // What to assume of a file that does not say.
  bool normalizes_to_nfc = false;
  bool adds_begin_token = false;

  std::vector<Split> splits() const {
    std::vector<Split> result;
    if (isolates_digits) result.push_back({.pattern = std::string(patterns::kDigit)});
    result.push_back({.pattern = std::string(pattern)});
    return result;
  }
};

// Of names that mean the same, the first is written.
constexpr auto kPreTokenizers = std::to_array<PreTokenizer>({
    {.name = "gpt-2", .pattern = patterns::kGpt2},
    {.name = "phi-2", .pattern = patterns::kGpt2},
    {.name = "smollm", .pattern = patterns::kGpt2, .isolates_digits = true},
    {.name = "refact", .pattern = patterns::kGpt2, .isolates_digits = true},
    {.name = "llama-bpe", .pattern = patterns::kLlama3, .ignores_merges = true, .adds_begin_token = true},
    {.name = "dbrx", .pattern = patterns::kLlama3},
    {.name = "smaug-bpe", .pattern = patterns::kLlama3},
    {.name = "qwen2", .pattern = patterns::kQwen2, .normalizes_to_nfc = true},
    {.name = "deepseek-r1-qwen", .pattern = patterns::kQwen2, .normalizes_to_nfc = true},
    {.name = "qwen35", .pattern = patterns::kQwen35, .normalizes_to_nfc = true},
    {.name = "tekken", .pattern = patterns::kTekken, .ignores_merges = true, .adds_begin_token = true},
    {.name = "gpt-4o", .pattern = patterns::kGpt4o},
});

// llama.cpp stops at these without being told, and has two keys for any others.
constexpr std::array kKnownStops{"<|eot_id|>",    "<|eom_id|>", "<|end_of_text|>",
                                 "<|im_end|>",    "<|end|>",    "<|endoftext|>",
                                 "<end_of_turn>", "</s>",       "<eos>"};
constexpr std::array kStopKeys{"tokenizer.ggml.eot_token_id", "tokenizer.ggml.eom_token_id"};

constexpr auto kSpecialKeys = std::to_array<std::pair<const char*, std::optional<Token> Vocabulary::*>>({
    {"tokenizer.ggml.bos_token_id", &Vocabulary::begin_token},
    {"tokenizer.ggml.eos_token_id", &Vocabulary::end_token},
    {"tokenizer.ggml.padding_token_id", &Vocabulary::padding_token},
    {"tokenizer.ggml.unknown_token_id", &Vocabulary::unknown_token},
});

// What llama.cpp has no key for. It passes over these.
constexpr const char* kNfcKey = "tokenizer.headwise.nfc";
constexpr const char* kStopTokensKey = "tokenizer.headwise.stop_token_ids";
constexpr const char* kAddedFlagsKey = "tokenizer.headwise.added_token_flags";  // One number for each added token.
// From the lowest bit up.
constexpr std::array kAddedFlags{&AddedToken::special,     &AddedToken::normalized,   &AddedToken::single_word,
                                 &AddedToken::strips_left, &AddedToken::strips_right, &AddedToken::in_model};

[[noreturn]] void refuse_export(std::string_view cause) {
  throw Error("a GGUF file cannot hold this model's tokenizer: {}; restore the tokenizer's files from the base model",
              cause);
}

[[noreturn]] void blame(std::string_view key) {
  throw Error("the GGUF key {} does not fit the file's tokens; export the file again", key);
}

std::string pre_tokenizer_name(const Vocabulary& vocabulary) {
  for (const PreTokenizer& known : kPreTokenizers) {
    if (known.splits() == vocabulary.splits && known.ignores_merges == vocabulary.ignores_merges) {
      return std::string(known.name);
    }
  }
  refuse_export("llama.cpp has no pre-tokenizer that cuts text into the same words");
}

// Many models leave their markers without the special flag, and llama.cpp's converter goes by their look.
bool looks_special(std::string_view text) {
  return (text.starts_with("<|") && text.ends_with("|>")) || (text.starts_with("<｜") && text.ends_with("｜>")) ||
         (text.starts_with("<unused") && text.ends_with('>')) || text == "<pad>" || text == "<mask>";
}

void write_tokens(const Vocabulary& vocabulary, int64_t rows, GgufMetadata& metadata) {
  if (std::ssize(vocabulary.tokens) > rows) {
    throw Error("the tokenizer has {} tokens but the embedding has only {} rows; use the model's own tokenizer.json",
                vocabulary.tokens.size(), rows);
  }
  std::vector<std::string> tokens = vocabulary.tokens;
  tokens.resize(rows);
  std::vector<int32_t> types(rows, normal);
  const std::unordered_set<std::string_view> taken(vocabulary.tokens.begin(), vocabulary.tokens.end());
  for (int64_t id = 0; id < rows; ++id) {
    if (tokens[id].find('\0') != std::string::npos) refuse_export(std::format("token {} has a NUL character", id));
    if (!tokens[id].empty()) continue;
    types[id] = unused;
    tokens[id] = std::format("[PAD{}]", id);
    while (taken.contains(tokens[id])) tokens[id] += '_';  // llama.cpp aborts on a repeated token.
  }
  std::vector<int32_t> flags;
  for (const AddedToken& added : vocabulary.added_tokens) {
    types.at(added.token) = added.special || looks_special(tokens.at(added.token)) ? control : user_defined;
    flags.push_back(0);
    for (size_t bit = 0; bit < kAddedFlags.size(); ++bit) flags.back() |= added.*kAddedFlags[bit] ? 1 << bit : 0;
  }
  metadata.set("tokenizer.ggml.tokens", std::move(tokens));
  metadata.set("tokenizer.ggml.token_type", std::move(types));
  if (!flags.empty()) metadata.set(kAddedFlagsKey, std::move(flags));
}

void write_merges(const Vocabulary& vocabulary, GgufMetadata& metadata) {
  std::vector<std::string> merges;
  for (const Merge& merge : vocabulary.merges) {
    merges.push_back(std::format("{} {}", vocabulary.tokens.at(merge.left), vocabulary.tokens.at(merge.right)));
    if (std::ranges::count(merges.back(), ' ') > 1) refuse_export(std::format("token {} has a space", merge.result));
  }
  metadata.set("tokenizer.ggml.merges", std::move(merges));
}

void write_special_tokens(const Vocabulary& vocabulary, GgufMetadata& metadata) {
  if (!vocabulary.end_token) {
    throw Error("the model names no end token, so llama.cpp would stop at token 11; set eos_token_id in config.json");
  }
  for (const auto& [key, member] : kSpecialKeys) {
    if (const auto token = vocabulary.*member) metadata.set(key, static_cast<uint32_t>(*token));
  }
  metadata.set("tokenizer.ggml.add_bos_token", vocabulary.adds_begin_token);
  size_t used = 0;
  for (const Token token : vocabulary.stop_tokens) {
    if (token == vocabulary.end_token || std::ranges::count(kKnownStops, vocabulary.tokens.at(token)) > 0) continue;
    if (used == kStopKeys.size()) {
      throw Error("llama.cpp cannot stop at all {} end tokens; shorten eos_token_id in the model's configs to three",
                  vocabulary.stop_tokens.size());
    }
    metadata.set(kStopKeys[used++], static_cast<uint32_t>(token));
  }
  if (!vocabulary.stop_tokens.empty()) metadata.set(kStopTokensKey, vocabulary.stop_tokens);
}

const PreTokenizer& read_pre_tokenizer(const GgufMetadata& metadata) {
  const auto model = metadata.get<std::string>("tokenizer.ggml.model");
  const auto name = metadata.find<std::string>("tokenizer.ggml.pre").value_or("default");
  const auto found = std::ranges::find(kPreTokenizers, name, &PreTokenizer::name);
  if (model == "gpt2" && found != kPreTokenizers.end()) return *found;
  throw Error(
      "the GGUF file's tokenizer (model {}, pre-tokenizer {}) is not one that Headwise supports; choose a model with "
      "a byte-level BPE tokenizer like that of GPT-2, SmolLM2 or Llama 3",
      model, name);
}

void read_tokens(const GgufMetadata& metadata, Vocabulary& vocabulary) {
  auto tokens = metadata.get<std::vector<std::string>>("tokenizer.ggml.tokens");
  if (std::ssize(tokens) > limits::kVocabulary) {
    throw Error("the GGUF file has more than {} tokens; check that it is the right file", limits::kVocabulary);
  }
  const auto types = metadata.get<std::vector<int32_t>>("tokenizer.ggml.token_type");
  if (types.size() != tokens.size()) blame("tokenizer.ggml.token_type");
  for (Token id = 0; id < std::ssize(tokens); ++id) {
    if (types[id] == unused) tokens[id].clear();
    if (types[id] == unknown || types[id] == control || types[id] == user_defined) {
      vocabulary.added_tokens.push_back({.token = id, .special = types[id] != user_defined, .in_model = true});
    }
  }
  while (!tokens.empty() && types[tokens.size() - 1] == unused) tokens.pop_back();
  vocabulary.tokens = std::move(tokens);

  const auto flags = metadata.find<std::vector<int32_t>>(kAddedFlagsKey);
  if (!flags) return;
  if (flags->size() != vocabulary.added_tokens.size()) blame(kAddedFlagsKey);
  for (size_t i = 0; i < flags->size(); ++i) {
    AddedToken& added = vocabulary.added_tokens[i];
    for (size_t bit = 0; bit < kAddedFlags.size(); ++bit) added.*kAddedFlags[bit] = ((*flags)[i] >> bit & 1) != 0;
  }
}

std::optional<Token> read_id(const GgufMetadata& metadata, const char* key, const Vocabulary& vocabulary) {
  const auto id = metadata.find<uint32_t>(key);
  // llama.cpp too passes over an id that has no token.
  return id && *id < vocabulary.tokens.size() ? std::optional<Token>(*id) : std::nullopt;
}

std::vector<Token> read_stop_tokens(const GgufMetadata& metadata, const Vocabulary& vocabulary) {
  if (auto listed = metadata.find<std::vector<int32_t>>(kStopTokensKey)) {
    const auto is_token = [&](Token token) { return token >= 0 && token < std::ssize(vocabulary.tokens); };
    if (!std::ranges::all_of(*listed, is_token)) blame(kStopTokensKey);
    return *std::move(listed);
  }
  std::set<Token> stops;
  if (vocabulary.end_token) stops.insert(*vocabulary.end_token);
  for (const char* key : kStopKeys) {
    if (const auto token = read_id(metadata, key, vocabulary)) stops.insert(*token);
  }
  for (const AddedToken& added : vocabulary.added_tokens) {
    if (std::ranges::count(kKnownStops, vocabulary.tokens[added.token]) > 0) stops.insert(added.token);
  }
  return {stops.begin(), stops.end()};
}

}  // namespace

void write_vocabulary(const Vocabulary& vocabulary, int64_t rows, GgufMetadata& metadata) {
  metadata.set("tokenizer.ggml.model", std::string("gpt2"));
  metadata.set("tokenizer.ggml.pre", pre_tokenizer_name(vocabulary));
  metadata.set(kNfcKey, vocabulary.normalizes_to_nfc);
  write_tokens(vocabulary, rows, metadata);
  write_merges(vocabulary, metadata);
  write_special_tokens(vocabulary, metadata);
  if (!vocabulary.chat_template.empty()) metadata.set("tokenizer.chat_template", vocabulary.chat_template);
}

Vocabulary read_vocabulary(const GgufMetadata& metadata) {
  const PreTokenizer& pre_tokenizer = read_pre_tokenizer(metadata);
  Vocabulary vocabulary;
  vocabulary.splits = pre_tokenizer.splits();
  vocabulary.ignores_merges = pre_tokenizer.ignores_merges;
  vocabulary.normalizes_to_nfc = metadata.find<bool>(kNfcKey).value_or(pre_tokenizer.normalizes_to_nfc);
  read_tokens(metadata, vocabulary);

  const MergeReader reader(vocabulary.tokens, "the GGUF file");
  for (const std::string& merge : metadata.get<std::vector<std::string>>("tokenizer.ggml.merges")) {
    vocabulary.merges.push_back(reader.read(merge));
  }
  for (const auto& [key, member] : kSpecialKeys) vocabulary.*member = read_id(metadata, key, vocabulary);
  vocabulary.adds_begin_token =
      vocabulary.begin_token &&
      metadata.find<bool>("tokenizer.ggml.add_bos_token").value_or(pre_tokenizer.adds_begin_token);
  vocabulary.stop_tokens = read_stop_tokens(metadata, vocabulary);
  vocabulary.chat_template = metadata.find<std::string>("tokenizer.chat_template").value_or("");
  return vocabulary;
}

}  // namespace headwise
