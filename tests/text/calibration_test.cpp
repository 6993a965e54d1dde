#include "core/text/calibration.h"

#include <set>

#include "tests/support/models.h"

namespace headwise {
namespace {

std::set<std::vector<Token>> set_of(const Windows& windows) {
  std::set<std::vector<Token>> set;
  for (int64_t i = 0; i < windows.count(); ++i) set.emplace(windows.window(i).begin(), windows.window(i).end());
  return set;
}

void expect_apart(const Calibration& calibration) {
  EXPECT_EQ(calibration.unseen.count(), 8);
  for (const auto& window : set_of(calibration.unseen)) EXPECT_FALSE(set_of(calibration.windows).contains(window));
}

std::string numbered_lines(int count, const std::string& ending = "\n") {
  std::string text;
  for (int line = 0; line < count; ++line) text += "line " + std::to_string(line * 7919) + ending;
  return text;
}

class CalibrationText : public testing::Test {
 protected:
  Calibration from(const std::string& text) {
    write_file(folder / "text", text);
    return choose_calibration(tokenizer, folder / "text", 1024, 64);
  }

  TemporaryFolder folder;
  Tokenizer tokenizer{read_vocabulary(model_fixture("llama"))};
};

TEST(Windows, StartWithTheBeginTokenWhereTheModelWantsOne) {
  const std::vector<Token> tokens{1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(cut_windows(tokens, 3, {.begin_token = 9}).tokens, (std::vector<Token>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(cut_windows(tokens, 3, {.begin_token = 9, .adds_begin_token = true}).tokens,
            (std::vector<Token>{9, 1, 2, 9, 4, 5}));
}

TEST(Windows, AreChosenEvenly) {
  const WindowSplit split = spread_windows({1, {0, 1, 2, 3, 4, 5, 6, 7, 8}}, 3);
  EXPECT_EQ(split.chosen.tokens, (std::vector<Token>{1, 4, 7}));
  EXPECT_EQ(split.rest.tokens, (std::vector<Token>{0, 2, 3, 5, 6, 8}));
}

TEST_F(CalibrationText, TheBundledTextHasChatTurnsAndStaysApartFromTheCheck) {
  const Calibration calibration = choose_calibration(tokenizer, std::nullopt, 32768, 128);
  EXPECT_EQ(calibration.windows.size(), 32768);
  EXPECT_NE(tokenizer.decode(calibration.windows.tokens).find("<|im_start|>assistant\n"), std::string::npos);
  expect_apart(calibration);
}

TEST_F(CalibrationText, ALongFileAlsoSuppliesTheCheck) {
  const Calibration calibration = from(numbered_lines(2000));
  EXPECT_EQ(calibration.tokens_from_file, 1024);
  EXPECT_NE(tokenizer.decode(calibration.unseen.window(3)).find("line "), std::string::npos);
  expect_apart(calibration);
}

TEST_F(CalibrationText, AShortOrRepetitiveFileIsToppedUp) {
  for (const std::string& text : {numbered_lines(30), std::string(100'000, 'z')}) {
    const Calibration calibration = from(text);
    EXPECT_GT(calibration.tokens_from_file, 0);
    EXPECT_LT(calibration.tokens_from_file, 512);
    EXPECT_EQ(calibration.windows.size(), 1024);
  }
  EXPECT_TRUE(fails_with("less than one window", [&] { from("Too short."); }));
}

TEST_F(CalibrationText, LineEndsAndAByteOrderMarkChangeNothing) {
  const std::vector<Token> clean = from(numbered_lines(500)).windows.tokens;
  EXPECT_EQ(from("\xEF\xBB\xBF" + numbered_lines(500, "\r\n")).windows.tokens, clean);
  EXPECT_EQ(from(numbered_lines(500, "\r")).windows.tokens, clean);
}

TEST_F(CalibrationText, Utf16IsRefusedEvenWithoutAMark) {
  std::string wide;
  for (const char letter : numbered_lines(500)) wide += {letter, '\0'};
  EXPECT_TRUE(fails_with("is not UTF-8", [&] { from(wide); }));
}

}  // namespace
}  // namespace headwise
