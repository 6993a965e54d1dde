#include "core/text/text_file.h"

#include <gtest/gtest.h>

#include "core/base/limits.h"
#include "tests/support/temporary_folder.h"

namespace headwise {
namespace {

class TextFileTest : public testing::Test {
 protected:
  std::string read(std::string_view content) const {
    write_file(path, content);
    return read_text_file(path);
  }

  void expect_refusal(const std::string& words) const {
    try {
      read_text_file(path);
      ADD_FAILURE() << "no error with: " << words;
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, path.string(), error.what());
      EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
    }
  }

  TemporaryFolder folder;
  Path path = folder / "text.txt";
};

TEST_F(TextFileTest, KeepsEveryByte) {
  const std::string text = std::string("caf\u00E9\r\n\U0001F6A2 ") + '\0' + " \n\n";
  EXPECT_EQ(read(text), text);
  EXPECT_EQ(read(""), "");
}

TEST_F(TextFileTest, StripsOnlyALeadingByteOrderMark) {
  EXPECT_EQ(read("\uFEFFone\uFEFFtwo"), "one\uFEFFtwo");
  EXPECT_EQ(read("\uFEFF"), "");
}

TEST_F(TextFileTest, NamesTheLineThatIsNotUtf8) {
  // Latin-1, UTF-16, an overlong form, a surrogate, a code past U+10FFFF, and a character cut short.
  for (const char* bytes : {"caf\xE9 ", "\xFF\xFE", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"}) {
    write_file(path, std::string("one\ntwo\n") + bytes);
    expect_refusal("not UTF-8 text at line 3; convert it");
  }
}

TEST_F(TextFileTest, RefusesAMissingFile) { expect_refusal("cannot read"); }

TEST_F(TextFileTest, RefusesAFilePastTheLimit) {
  write_file(path, "");
  resize_file(path, limits::kTextBytes + 1);
  expect_refusal("past the limit");
}

}  // namespace
}  // namespace headwise
