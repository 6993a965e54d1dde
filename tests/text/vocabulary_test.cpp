#include "core/text/vocabulary.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "core/base/json.h"
#include "core/text/tokenizer.h"
#include "tests/support/temporary_folder.h"

namespace headwise {
namespace {

using Strings = std::vector<std::string>;
using Numbers = std::vector<int32_t>;

Path fixture(const std::string& name) { return Path(HEADWISE_FIXTURES) / "text" / name; }

Token id_of(const Vocabulary& vocabulary, const std::string& text) {
  return static_cast<Token>(std::ranges::find(vocabulary.tokens, text) - vocabulary.tokens.begin());
}

GgufMetadata to_gguf(const Vocabulary& vocabulary, int64_t padding = 0) {
  GgufMetadata metadata;
  write_vocabulary(vocabulary, std::ssize(vocabulary.tokens) + padding, metadata);
  return metadata;
}

template <class Call>
void expect_refusal(const Call& call, const std::string& words) {
  try {
    call();
    ADD_FAILURE() << "no error with: " << words;
  } catch (const Error& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  }
}

class VocabularyTest : public testing::Test {
 protected:
  // Plain streams, because these tests write thousands of files and need none to be durable.
  void put(const std::string& name, const Json& value) const { std::ofstream(folder / name) << value; }
  Vocabulary read(const Json& tokenizer) const {
    put("tokenizer.json", tokenizer);
    return read_vocabulary(folder.path());
  }
  static Json style(const std::string& name) { return read_json(fixture(name) / "tokenizer.json"); }

  TemporaryFolder folder;
};

TEST_F(VocabularyTest, TakesTheBeginTokenFromThePostProcessor) {
  for (const char* name : {"llama3", "tekken"}) {
    const Vocabulary vocabulary = read(style(name));
    EXPECT_TRUE(vocabulary.adds_begin_token);
    EXPECT_EQ(vocabulary.begin_token, id_of(vocabulary, "<|begin|>"));
  }
  EXPECT_FALSE(read_vocabulary(fixture("gpt2")).adds_begin_token);
  put("tokenizer_config.json", {{"add_bos_token", false}});
  EXPECT_FALSE(read(style("llama3")).adds_begin_token);
}

TEST_F(VocabularyTest, PrefersNamesToNumbersAndGathersEveryStop) {
  EXPECT_EQ(read(style("gpt2")).end_token, std::nullopt);
  put("tokenizer_config.json", {{"model_max_length", 1024}, {"bos_token", nullptr}});
  put("config.json", {{"bos_token_id", 5}, {"eos_token_id", {7, 6}}, {"pad_token_id", -1}});
  put("generation_config.json", {{"eos_token_id", {9, 50256}}});
  Vocabulary vocabulary = read(style("gpt2"));
  EXPECT_EQ(vocabulary.begin_token, 5);
  EXPECT_EQ(vocabulary.end_token, 7);
  EXPECT_EQ(vocabulary.padding_token, std::nullopt);
  EXPECT_EQ(vocabulary.stop_tokens, (Numbers{6, 7, 9}));

  put("special_tokens_map.json", {{"bos_token", {{"content", "<|begin|>"}}}, {"eos_token", "<|begin|>"}});
  put("tokenizer_config.json", {{"eos_token", "<|end|>"}});
  vocabulary = read(style("gpt2"));
  EXPECT_EQ(vocabulary.begin_token, id_of(vocabulary, "<|begin|>"));
  EXPECT_EQ(vocabulary.end_token, id_of(vocabulary, "<|end|>"));
  EXPECT_EQ(vocabulary.stop_tokens, (Numbers{6, 7, 9, id_of(vocabulary, "<|end|>")}));
}

TEST_F(VocabularyTest, FindsTheChatTemplate) {
  put("tokenizer_config.json", {{"chat_template", "plain"}});
  EXPECT_EQ(read(style("gpt2")).chat_template, "plain");
  put("tokenizer_config.json", Json::parse(R"({"chat_template": [{"name": "default", "template": "named"},
                                                                 {"name": "tool_use", "template": "other"}]})"));
  EXPECT_EQ(read(style("gpt2")).chat_template, "named");
  write_file(folder / "chat_template.jinja", "from its own file");
  EXPECT_EQ(read(style("gpt2")).chat_template, "from its own file");
}

TEST_F(VocabularyTest, NamesTheFileAtFault) {
  expect_refusal([&] { read_vocabulary(folder.path()); }, "has no tokenizer.json");
  put("generation_config.json", {{"eos_token_id", "two"}});
  expect_refusal([&] { read(style("gpt2")); }, "generation_config.json");
}

TEST_F(VocabularyTest, NamesWhatItDoesNotSupport) {
  const auto expect = [&](const char* patch, const std::string& words) {
    Json file = style("llama3");
    file.merge_patch(Json::parse(patch));
    expect_refusal([&] { read(file); }, words);
  };
  expect(R"({"model": {"type": "Unigram"}})", "a Unigram model");
  expect(R"({"model": {"byte_fallback": true}, "pre_tokenizer": null, "normalizer": {"type": "Prepend"}})",
         "SentencePiece-style");
  expect(R"({"model": {"dropout": 0.1}})", "dropout");
  expect(R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix");
  expect(R"({"model": {"unk_token": "?", "vocab": {"~": null}}})", "bytes that have no token");
  expect(R"({"model": {"merges": ["a nothing"]}})", "no token 'nothing'");
  expect(R"({"model": {"vocab": {"twin": 0}}})", "two tokens the id 0");
  expect(R"({"model": {"vocab": {"far": 4000000000}}})", "4000000000");
  expect(R"({"normalizer": {"type": "NFKC"}})", "the normalizer NFKC");
  expect(R"({"pre_tokenizer": {"pretokenizers": [{"type": "Whitespace"}, {"type": "ByteLevel"}]}})", "Whitespace");
  expect(R"({"pre_tokenizer": {"pretokenizers": [{"type": "ByteLevel"}, {"type": "Digits"}]}})", "after ByteLevel");
  expect(R"({"post_processor": {"type": "RobertaProcessing"}})", "RobertaProcessing");
}

TEST_F(VocabularyTest, AcceptsASplitThatRemovesNothing) {
  Json file = style("llama3");
  const Vocabulary isolated = read(file);
  Json& split = file["pre_tokenizer"]["pretokenizers"][0];
  split.update({{"behavior", "Removed"}, {"invert", true}});
  EXPECT_EQ(read(file), isolated);
  split["pattern"]["Regex"] = "a+";
  expect_refusal([&] { read(file); }, "the behavior Removed");
}

TEST_F(VocabularyTest, AMutatedFileWorksOrIsRefused) {
  const Json values = Json::parse(R"([null, true, -1, 0, 3, 2.5, 1e30, 4194304, "", " ", "a b", "(", "\\", "\\p",
                                      "x*", "Sequence", "ByteLevel", [], [[]], ["a"], {}, {"type": "Sequence"}])");
  const std::string text = read_json(fixture("texts.json")).at("marked");
  unsigned seed = 0;
  for (const char* name : {"gpt2", "llama3", "added_flags", "prefix_space"}) {
    const Json original = style(name);
    std::mt19937 random(++seed);
    const auto child = [&](auto& parent) { return &*std::next(parent.begin(), random() % parent.size()); };
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
      Json file = original;
      Json* node = child(file);
      while (node->is_structured() && !node->empty() && random() % 6 != 0) node = child(*node);
      if (node->is_structured() && !node->empty() && random() % 2 == 0) {
        node->erase(std::next(node->begin(), random() % node->size()));
      } else {
        *node = *child(values);
      }
      try {
        const Tokenizer tokenizer(read(file));
        tokenizer.decode(tokenizer.encode(text));
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 30) << name;
  }
}

TEST_F(VocabularyTest, SurvivesAGgufFile) {
  unsigned seed = 0;
  for (const auto& [name, pre] : {std::pair{"gpt2", "gpt-2"},
                                  {"smollm2", "smollm"},
                                  {"llama3", "llama-bpe"},
                                  {"qwen2", "qwen2"},
                                  {"tekken", "tekken"},
                                  {"added_flags", "qwen2"}}) {
    std::mt19937 random(++seed);
    Vocabulary vocabulary = read_vocabulary(fixture(name));
    for (int trial = 0; trial < 5; ++trial) {
      const std::vector<std::byte> header = gguf_header(to_gguf(vocabulary, random() % 100), {});
      write_file(folder / "model.gguf", {reinterpret_cast<const char*>(header.data()), header.size()});
      const GgufMetadata metadata = GgufReader(folder / "model.gguf").metadata();
      EXPECT_EQ(metadata.get<std::string>("tokenizer.ggml.pre"), pre);
      EXPECT_EQ(read_vocabulary(metadata), vocabulary) << name;

      vocabulary.chat_template = std::to_string(random());
      vocabulary.padding_token = random() % vocabulary.tokens.size();
      for (bool* flag : {&vocabulary.normalizes_to_nfc, &vocabulary.adds_begin_token}) *flag = random() % 2 == 0;
      for (AddedToken& added : vocabulary.added_tokens) {
        for (bool* flag : {&added.special, &added.normalized, &added.single_word, &added.strips_left,
                           &added.strips_right, &added.in_model}) {
          *flag = random() % 2 == 0;
        }
      }
    }
  }
}

TEST_F(VocabularyTest, WritesTheKeysThatLlamaCppReads) {
  Vocabulary vocabulary = read_vocabulary(fixture("added_flags"));
  vocabulary.stop_tokens = {3, 4, *vocabulary.end_token};
  const GgufMetadata metadata = to_gguf(vocabulary, 2);
  const auto types = metadata.get<Numbers>("tokenizer.ggml.token_type");
  EXPECT_EQ(metadata.get<std::string>("tokenizer.ggml.model"), "gpt2");
  EXPECT_EQ(metadata.get<Strings>("tokenizer.ggml.tokens").back(),
            std::format("[PAD{}]", vocabulary.tokens.size() + 1));
  EXPECT_EQ(metadata.get<Strings>("tokenizer.ggml.merges").size(), vocabulary.merges.size());
  EXPECT_EQ(types.front(), 1);
  EXPECT_EQ(types.at(id_of(vocabulary, "<|end|>")), 3);
  EXPECT_EQ(types.at(id_of(vocabulary, "<tool>")), 4);
  EXPECT_EQ(types.back(), 5);
  EXPECT_EQ(metadata.get<uint32_t>("tokenizer.ggml.eos_token_id"), id_of(vocabulary, "<|end|>"));
  EXPECT_EQ(metadata.get<uint32_t>("tokenizer.ggml.eot_token_id"), 3);
  EXPECT_EQ(metadata.get<uint32_t>("tokenizer.ggml.eom_token_id"), 4);
  EXPECT_FALSE(metadata.get<bool>("tokenizer.ggml.add_bos_token"));
}

TEST_F(VocabularyTest, RefusesWhatLlamaCppWouldGetWrong) {
  expect_refusal([] { to_gguf(read_vocabulary(fixture("prefix_space"))); }, "llama.cpp has no pre-tokenizer");
  Vocabulary vocabulary = read_vocabulary(fixture("gpt2"));
  expect_refusal([&] { to_gguf(vocabulary, -1); }, "the embedding has only");
  vocabulary.stop_tokens = {1, 2, 3, *vocabulary.end_token};
  expect_refusal([&] { to_gguf(vocabulary); }, "cannot stop at all 4");
  vocabulary.end_token.reset();
  expect_refusal([&] { to_gguf(vocabulary); }, "no end token");
  vocabulary.ignores_merges = true;
  expect_refusal([&] { to_gguf(vocabulary); }, "llama.cpp has no pre-tokenizer");
}

TEST_F(VocabularyTest, ReadsAGgufFromAnotherWriter) {
  const Vocabulary vocabulary = read_vocabulary(fixture("qwen2"));
  const GgufMetadata ours = to_gguf(vocabulary);
  GgufMetadata theirs;
  for (const auto& [key, value] : ours.values()) {
    if (key.starts_with("tokenizer.ggml.")) theirs.set(key, value);
  }
  const std::string text = read_json(fixture("texts.json")).at("awkward");
  EXPECT_EQ(Tokenizer(read_vocabulary(theirs)).encode(text), Tokenizer(vocabulary).encode(text));
  EXPECT_EQ(read_vocabulary(theirs).stop_tokens, vocabulary.stop_tokens);
}

TEST_F(VocabularyTest, RefusesADamagedOrUnknownGguf) {
  const auto expect = [](const std::string& key, const GgufValue& value, const std::string& words) {
    GgufMetadata metadata = to_gguf(read_vocabulary(fixture("gpt2")));
    metadata.set(key, value);
    expect_refusal([&] { read_vocabulary(metadata); }, words);
  };
  expect("tokenizer.ggml.model", std::string("llama"), "model llama");
  expect("tokenizer.ggml.pre", std::string("falcon"), "pre-tokenizer falcon");
  expect("tokenizer.ggml.token_type", Numbers{1}, "token_type");
  expect("tokenizer.ggml.merges", Strings{"nospace"}, "no token 'nospace'");
  expect("tokenizer.headwise.added_token_flags", Numbers{1}, "added_token_flags");
  expect("tokenizer.headwise.stop_token_ids", Numbers{-1}, "stop_token_ids");
}

}  // namespace
}  // namespace headwise
