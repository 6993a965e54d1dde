#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headwise {

struct TableRow {
  int64_t line = 0;
  std::vector<std::string> cells;
};

// CSV whose separator is the first comma, semicolon or tab outside quotes. Cells lose the spaces around them, and rows
// with nothing in them are left out. `source` names the text in messages.
std::vector<TableRow> parse_table(std::string_view text, const std::string& source);

}  // namespace headwise
