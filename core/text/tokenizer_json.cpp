#include "core/text/tokenizer_json.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/text/merges.h"
#include "core/text/split_patterns.h"
#include "core/text/unicode.h"

namespace headwise {
namespace {

// The file writes an option that is off as null, or leaves it out.
const Json& field(const Json& object, const char* key) {
  static const Json absent;
  return object.is_null() || !object.get_ref<const Json::object_t&>().contains(key) ? absent : object.at(key);
}

bool flag(const Json& object, const char* key, bool fallback = false) {
  const Json& value = field(object, key);
  return value.is_null() ? fallback : value.get<bool>();
}

const Json::array_t& items(const Json& list) {
  static const Json::array_t none;
  return list.is_null() ? none : list.get_ref<const Json::array_t&>();
}

const std::string& text(const Json& value) { return value.get_ref<const std::string&>(); }

// The steps of one stage of the pipeline in order, with nested sequences opened.
std::vector<const Json*> steps(const Json& stage, const char* list_key) {
  if (stage.is_null()) return {};
  if (text(stage.at("type")) != "Sequence") return {&stage};
  std::vector<const Json*> all;
  for (const Json& item : items(stage.at(list_key))) std::ranges::copy(steps(item, list_key), std::back_inserter(all));
  return all;
}

class Reader {
 public:
  explicit Reader(std::string source) : source_(std::move(source)) {}

  Vocabulary read(const Json& root) && {
    const Json& model = root.at("model");
    check_model(model);
    read_pre_tokenizer(field(root, "pre_tokenizer"), model);
    read_normalizer(field(root, "normalizer"));
    read_tokens(model.at("vocab"));
    check_alphabet(model);
    read_merges(model.at("merges"));
    result_.ignores_merges = flag(model, "ignore_merges");
    read_added_tokens(field(root, "added_tokens"), model.at("vocab"));
    read_post_processor(field(root, "post_processor"));
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(std::string_view feature) const {
    throw Error(
        "{} uses {}, which Headwise does not support; choose a model with a byte-level BPE tokenizer like that of "
        "GPT-2, SmolLM2 or Llama 3",
        source_, feature);
  }

  Token read_id(const Json& id, int64_t bound) const {
    if (id.is_number_unsigned() && std::cmp_less(id.get<uint64_t>(), bound)) return id.get<Token>();
    throw Error("{} has the token id {:.40}, which is not a whole number below {}; restore it from its source", source_,
                id.dump(), bound);
  }

  void place(const std::string& token, Token id) {
    std::vector<std::string>& tokens = result_.tokens;
    if (id >= std::ssize(tokens)) tokens.resize(id + 1);
    if (!tokens[id].empty()) throw Error("{} gives two tokens the id {}; restore it from its source", source_, id);
    tokens[id] = token;
  }

  void check_model(const Json& model) const {
    // The oldest files name no type.
    const std::string type = model.value("type", model.contains("merges") ? "BPE" : "non-BPE");
    if (type != "BPE") refuse(std::format("a {} model", type));
    if (const Json& dropout = field(model, "dropout"); !dropout.is_null() && dropout != 0) refuse("BPE dropout");
    for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
      if (const Json& affix = field(model, key); !affix.is_null() && !text(affix).empty()) refuse(key);
    }
  }

  void read_pre_tokenizer(const Json& stage, const Json& model) {
    constexpr size_t kMostSteps = 64;
    const std::vector<const Json*> all = steps(stage, "pretokenizers");
    if (std::ranges::none_of(all, [](const Json* step) { return text(step->at("type")) == "ByteLevel"; })) {
      refuse(flag(model, "byte_fallback") ? "SentencePiece-style BPE with byte fallback" : "BPE on characters");
    }
    if (all.size() > kMostSteps) refuse(std::format("more than {} pre-tokenizers", kMostSteps));
    for (const Json* step : all) {
      const std::string& type = text(step->at("type"));
      if (type == "ByteLevel") {
        if (step != all.back()) refuse("a pre-tokenizer after ByteLevel");
        const Split split{.pattern = std::string(flag(*step, "use_regex", true) ? patterns::kGpt2 : ""),
                          .prefix_space = flag(*step, "add_prefix_space")};
        if (split != Split()) result_.splits.push_back(split);
      } else if (type == "Digits") {
        result_.splits.push_back({std::format("{}{}", patterns::kDigit, flag(*step, "individual_digits") ? "" : "+")});
      } else if (type == "Split") {
        result_.splits.push_back(read_split(*step));
      } else {
        refuse(std::format("the pre-tokenizer {}", type));
      }
    }
  }

  Split read_split(const Json& step) const {
    const Json& regex = field(step.at("pattern"), "Regex");
    if (regex.is_null() || text(regex).empty()) refuse("a Split that has no regular expression");
    const std::string& behavior = text(step.at("behavior"));
    // Files converted from tiktoken remove the gaps between matches, but their patterns leave none.
    const bool removes_nothing =
        behavior == "Removed" && flag(step, "invert") && std::ranges::count(patterns::kGapless, text(regex)) > 0;
    if (behavior != "Isolated" && !removes_nothing) refuse(std::format("a Split with the behavior {}", behavior));
    return {.pattern = text(regex)};
  }

  void read_normalizer(const Json& stage) {
    for (const Json* step : steps(stage, "normalizers")) {
      if (const std::string& type = text(step->at("type")); type != "NFC") refuse("the normalizer " + type);
      result_.normalizes_to_nfc = true;
    }
  }

  void read_tokens(const Json& vocab) {
    for (const auto& [token, id] : vocab.get_ref<const Json::object_t&>()) {
      place(token, read_id(id, limits::kVocabulary));
    }
  }

  // A byte that has no token is dropped, unless the model has something to put in its place.
  void check_alphabet(const Json& model) const {
    if (field(model, "unk_token").is_null() && !flag(model, "byte_fallback")) return;
    for (int byte = 0; byte < 256; ++byte) {
      if (!model.at("vocab").contains(spell_byte(byte))) refuse("a substitute for bytes that have no token");
    }
  }

  void read_merges(const Json& list) {
    const MergeReader reader(result_.tokens, source_);
    const Json::array_t& all = items(list);
    // Backward, because Hugging Face ranks a repeated merge by its last place, and llama.cpp by its first.
    std::unordered_set<int64_t> seen(all.size());
    for (const Json& item : std::views::reverse(all)) {
      const Merge merge = item.is_string() ? reader.read(text(item)) : reader.read(text(item.at(0)), text(item.at(1)));
      if (seen.insert(merge.left * limits::kVocabulary + merge.right).second) result_.merges.push_back(merge);
    }
    std::ranges::reverse(result_.merges);
  }

  // Hugging Face disregards the ids written here: a token keeps its id in the model, or takes the next after it.
  void read_added_tokens(const Json& list, const Json& vocab) {
    std::map<std::string_view, AddedToken> by_text;
    auto next = static_cast<Token>(vocab.size());
    for (const Json& item : items(list)) {
      const std::string& content = text(item.at("content"));
      if (content.empty()) continue;
      const auto [entry, is_new] = by_text.try_emplace(content);
      AddedToken& added = entry->second;
      added.in_model = vocab.contains(content);
      if (is_new) added.token = added.in_model ? vocab.at(content).get<Token>() : next++;
      if (is_new && !added.in_model) place(content, added.token);
      added.special = added.special || flag(item, "special");
      added.normalized = flag(item, "normalized");
      added.single_word = flag(item, "single_word");
      added.strips_left = flag(item, "lstrip");
      added.strips_right = flag(item, "rstrip");
    }
    for (const auto& [content, added] : by_text) result_.added_tokens.push_back(added);
    std::ranges::sort(result_.added_tokens, {}, &AddedToken::token);
  }

  void read_post_processor(const Json& stage) {
    for (const Json* step : steps(stage, "processors")) {
      const std::string& type = text(step->at("type"));
      if (type == "ByteLevel") continue;
      if (type != "TemplateProcessing") refuse("the post-processor " + type);
      const Json::array_t& parts = items(step->at("single"));
      for (const Json& part : parts) {
        if (!part.contains("SpecialToken")) continue;
        const Json& ids = step->at("special_tokens").at(text(part.at("SpecialToken").at("id"))).at("ids");
        if (&part != &parts.front() || ids.size() != 1 || result_.adds_begin_token) {
          refuse("a post-processor that adds more than a begin token");
        }
        result_.begin_token = read_id(ids.at(0), std::ssize(result_.tokens));
        result_.adds_begin_token = true;
      }
    }
  }

  std::string source_;
  Vocabulary result_;
};

}  // namespace

Vocabulary read_tokenizer_json(const Json& root, const std::string& source) {
  return interpret_json(source, [&] { return Reader(source).read(root); });
}

}  // namespace headwise
