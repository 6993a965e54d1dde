#include "core/text/tokenizer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>

#include "core/base/json.h"
#include "core/text/unicode.h"

namespace headwise {
namespace {

Path fixture(const std::string& name) { return Path(HEADWISE_FIXTURES) / "text" / name; }

Tokenizer load(const std::string& style) { return Tokenizer(read_vocabulary(fixture(style))); }

std::string repeat(std::string_view text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; ++i) result += text;
  return result;
}

class TokenizerStyleTest : public testing::TestWithParam<const char*> {
 protected:
  Tokenizer tokenizer = load(GetParam());
  Json texts = read_json(fixture("texts.json"));
  Json ids = read_json(fixture(GetParam()) / "ids.json");
};

INSTANTIATE_TEST_SUITE_P(, TokenizerStyleTest,
                         testing::Values("gpt2", "smollm2", "llama3", "qwen2", "tekken", "added_flags", "prefix_space"),
                         [](const auto& test) { return test.param; });

TEST_P(TokenizerStyleTest, GivesHuggingFacesIds) {
  for (const auto& [name, text] : texts.items()) {
    EXPECT_EQ(tokenizer.encode(text.get<std::string>()), ids.at(name).get<std::vector<Token>>()) << name;
  }
  EXPECT_TRUE(tokenizer.encode("").empty());
}

TEST_P(TokenizerStyleTest, CanReadSpecialTokensAsText) {
  EXPECT_EQ(tokenizer.encode(texts.at("marked").get<std::string>(), SpecialTokens::as_text),
            ids.at("marked_as_text").get<std::vector<Token>>());
}

TEST_P(TokenizerStyleTest, StaysFastOnOneLongWord) {
  // In quadratic time each of these would take minutes.
  constexpr size_t kBytes = 400'000;
  for (const std::string_view unit : {"the", "A", " ", " \n", "7", "\u0301\u0323", "<right> "}) {
    const std::string text = repeat(unit, kBytes / unit.size()) + "!";
    const auto start = std::chrono::steady_clock::now();
    EXPECT_FALSE(tokenizer.encode(text).empty());
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(10)) << unit;
  }
}

TEST(TokenizerTest, DecodingUndoesEncoding) {
  const Json texts = read_json(fixture("texts.json"));
  std::vector<std::string_view> characters;
  for (const Json& text : texts) {
    for (std::string_view rest = text.get_ref<const std::string&>(); !rest.empty();) {
      characters.push_back(first_character(rest));
      rest.remove_prefix(characters.back().size());
    }
  }
  for (const unsigned seed : {1, 2, 3, 4}) {
    const char* style = std::array{"gpt2", "llama3", "qwen2", "tekken"}[seed - 1];
    const Tokenizer tokenizer = load(style);
    std::mt19937 random(seed);
    for (int trial = 0; trial < 500; ++trial) {
      // Short runs from the texts, so that merges and added tokens occur, joined at random.
      std::string text;
      for (int run = 0; run < 8; ++run) {
        const size_t first = random() % characters.size();
        const size_t end = std::min(first + random() % 12, characters.size());
        for (size_t i = first; i < end; ++i) text += characters[i];
      }
      const std::string expected = tokenizer.vocabulary().normalizes_to_nfc ? to_nfc(text) : text;
      const std::string decoded = tokenizer.decode(tokenizer.encode(text));
      // An added token keeps a mark that follows it from composing.
      ASSERT_EQ(tokenizer.vocabulary().normalizes_to_nfc ? to_nfc(decoded) : decoded, expected) << style;
    }
  }
}

TEST(TokenizerTest, DecodesPartsOfCharactersAndSkipsPadding) {
  const Tokenizer tokenizer = load("gpt2");
  const std::vector<Token> tokens = tokenizer.encode("\U0001F6A2");
  ASSERT_GT(tokens.size(), 1);
  std::string joined;
  for (const Token& token : tokens) joined += tokenizer.decode({&token, 1});
  EXPECT_EQ(joined, "\U0001F6A2");
  EXPECT_EQ(tokenizer.decode(std::vector<Token>{-1, 1 << 20}), "");
}

TEST(TokenizerTest, DropsBytesThatHaveNoToken) {
  const Tokenizer tokenizer = load("smollm2");
  EXPECT_EQ(tokenizer.decode(tokenizer.encode("one\x04two")), "onetwo");
}

TEST(TokenizerTest, RefusesTextThatIsNotUtf8) { EXPECT_THROW(load("gpt2").encode("caf\xE9"), Error); }

TEST(TokenizerTest, NormalizesByUnicode9) {
  EXPECT_EQ(to_nfc("e\u0301 \u212B \u1100\u1161\u11A8 a\u0307\u0323"), "\u00E9 \u00C5 \uAC01 \u1EA1\u0307");
  // Later versions would reorder the first and compose the second.
  for (const std::string text : {"a\u0345\u07FD", "\U00011935\U00011930"}) EXPECT_EQ(to_nfc(text), text);
}

TEST(TokenizerTest, RefusesPatternsThatItCannotMatchExactly) {
  Vocabulary vocabulary = read_vocabulary(fixture("gpt2"));
  for (const char* pattern :
       {R"(\w+)", R"(\bx)", R"(\h)", R"(\p{Han})", "[a[b]]", "[a&&b]", "a{1,3}+", "(?m:.)", "(a"}) {
    vocabulary.splits = {{.pattern = pattern}};
    EXPECT_THROW(Tokenizer{vocabulary}, Error) << pattern;
  }
}

TEST(TokenizerTest, GivesUpOnAPatternThatBacktracksForever) {
  Vocabulary vocabulary = read_vocabulary(fixture("gpt2"));
  vocabulary.splits = {{.pattern = R"((a|aa)+\d)"}};
  EXPECT_THROW(Tokenizer(vocabulary).encode(repeat("a", 100)), Error);
}

}  // namespace
}  // namespace headwise
