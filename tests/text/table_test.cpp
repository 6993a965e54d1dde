#include "core/text/table.h"

#include <gtest/gtest.h>

#include <random>

namespace headwise {
namespace {

TEST(Tables, ReturnAnyQuotedCellsUnderAnySeparatorAndLineEnd) {
  constexpr std::string_view kAwkward = ",;\t\"\n x";
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const char separator = kAwkward[random() % 3];
    const std::string line_end = std::array{"\n", "\r\n", "\r"}[random() % 3];
    std::vector<std::vector<std::string>> cells(1 + random() % 4, std::vector<std::string>(2 + random() % 3, "a"));
    std::string text;
    for (std::vector<std::string>& row : cells) {
      for (std::string& cell : row) {
        for (auto length = random() % 5; length > 0; --length) cell += kAwkward[random() % kAwkward.size()];
        cell += 'z';
        text += '"';
        for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
        text += '"' + (&cell == &row.back() ? line_end : std::string(1, separator));
      }
    }
    const std::vector<TableRow> rows = parse_table(text, "table");
    ASSERT_EQ(rows.size(), cells.size()) << text;
    for (size_t index = 0; index < rows.size(); ++index) ASSERT_EQ(rows[index].cells, cells[index]) << text;
  }
}

}  // namespace
}  // namespace headwise
