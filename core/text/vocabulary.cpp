#include "core/text/vocabulary.h"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "core/base/limits.h"
#include "core/text/text_file.h"
#include "core/text/tokenizer_json.h"

namespace headwise {
namespace {

// A link that leads nowhere counts, so that a damaged cache is reported and not taken for a model without the file.
bool is_present(const Path& path) {
  std::error_code ignored;
  return exists(std::filesystem::symlink_status(path, ignored));
}

// One of the optional files beside tokenizer.json.
class Companion {
 public:
  Companion(const ModelTexts& texts, const std::string& name) : source_((texts.source / name).string()) {
    if (texts.files.contains(name)) root_ = texts.json(name);
    // A multimodal config keeps the language model's ids one level down.
    if (root_.contains("text_config")) nested_ = root_.at("text_config");
  }

  // Applies `read` to the key's value, unless that is absent or null.
  template <class Read>
  void visit(const std::string& key, Read read) const {
    for (const Json* object : {&root_, &nested_}) {
      const auto found = object->find(key);
      if (found != object->end() && !found->is_null()) return interpret_json(source_, [&] { read(*found); });
    }
  }

 private:
  std::string source_;
  Json root_;
  Json nested_;
};

std::optional<Token> find_token(const Vocabulary& vocabulary, const std::string& text) {
  const auto found = std::ranges::find(vocabulary.tokens, text);
  if (text.empty() || found == vocabulary.tokens.end()) return std::nullopt;
  return static_cast<Token>(found - vocabulary.tokens.begin());
}

// The tokens that the companions give for a role such as "eos", the most trusted first.
class SpecialTokenReader {
 public:
  SpecialTokenReader(const ModelTexts& texts, const Vocabulary& vocabulary, const Companion& tokenizer_config)
      : vocabulary_(vocabulary),
        tokenizer_config_(tokenizer_config),
        special_tokens_map_(texts, "special_tokens_map.json"),
        config_(texts, "config.json"),
        generation_config_(texts, "generation_config.json") {}

  std::optional<Token> first(const std::string& role) const {
    for (const Companion* file : {&tokenizer_config_, &special_tokens_map_}) {
      if (const auto token = named(*file, role)) return token;
    }
    const std::vector<Token> tokens = numbered(role);
    return tokens.empty() ? std::nullopt : std::optional(tokens.front());
  }

  std::vector<Token> numbered(const std::string& role) const {
    std::vector<Token> tokens;
    for (const Companion* file : {&config_, &generation_config_}) {
      file->visit(role + "_token_id", [&](const Json& value) {
        for (const Json& item : value.is_array() ? value : Json::array({value})) {
          // Configs often carry a class's default or -1, which is no token of this vocabulary.
          const auto id = item.get<double>();
          if (id >= 0 && id < static_cast<double>(vocabulary_.tokens.size())) tokens.push_back(static_cast<Token>(id));
        }
      });
    }
    return tokens;
  }

 private:
  std::optional<Token> named(const Companion& file, const std::string& role) const {
    std::optional<Token> token;
    file.visit(role + "_token", [&](const Json& value) {
      token = find_token(vocabulary_, (value.is_object() ? value.at("content") : value).get<std::string>());
    });
    return token;
  }

  const Vocabulary& vocabulary_;
  const Companion& tokenizer_config_;
  Companion special_tokens_map_;
  Companion config_;
  Companion generation_config_;
};

void read_special_tokens(const ModelTexts& texts, const Companion& tokenizer_config, Vocabulary& vocabulary) {
  const SpecialTokenReader reader(texts, vocabulary, tokenizer_config);
  if (!vocabulary.begin_token) vocabulary.begin_token = reader.first("bos");
  vocabulary.end_token = reader.first("eos");
  // GPT-2's tokenizer class has this default, so its descendants need not name it.
  if (!vocabulary.end_token) vocabulary.end_token = find_token(vocabulary, "<|endoftext|>");
  vocabulary.padding_token = reader.first("pad");
  vocabulary.unknown_token = reader.first("unk");

  const std::vector<Token> listed = reader.numbered("eos");
  std::set<Token> stops(listed.begin(), listed.end());
  if (vocabulary.end_token) stops.insert(*vocabulary.end_token);
  vocabulary.stop_tokens.assign(stops.begin(), stops.end());

  tokenizer_config.visit("add_bos_token", [&](const Json& value) {
    vocabulary.adds_begin_token = value.get<bool>() && vocabulary.begin_token.has_value();
  });
}

std::string read_chat_template(const ModelTexts& texts, const Companion& tokenizer_config) {
  if (texts.files.contains("chat_template.jinja")) return texts.files.at("chat_template.jinja");
  std::string result;
  tokenizer_config.visit("chat_template", [&](const Json& value) {
    if (!value.is_array()) {
      value.get_to(result);
      return;
    }
    for (const Json& named : value) {
      if (named.at("name") == "default") named.at("template").get_to(result);
    }
  });
  return result;
}

}  // namespace

ModelTexts read_model_texts(const Path& folder) {
  ModelTexts texts{.source = folder};
  for (const char* name : ModelTexts::kNames) {
    const Path path = folder / name;
    if (!is_present(path)) continue;
    // One byte past the limit is enough for the parser to refuse.
    texts.files[name] = path.extension() == ".json"
                            ? std::string(MappedFile(path).text().substr(0, limits::kJsonBytes + 1))
                            : read_text_file(path);
  }
  return texts;
}

Vocabulary read_vocabulary(const ModelTexts& texts) {
  if (!texts.files.contains("tokenizer.json")) {
    throw Error("{} has no tokenizer.json; copy it from the model's source, or save the tokenizer with transformers",
                texts.source.string());
  }
  Vocabulary vocabulary = read_tokenizer_json(texts.json("tokenizer.json"), (texts.source / "tokenizer.json").string());
  const Companion tokenizer_config(texts, "tokenizer_config.json");
  read_special_tokens(texts, tokenizer_config, vocabulary);
  vocabulary.chat_template = read_chat_template(texts, tokenizer_config);
  return vocabulary;
}

}  // namespace headwise
