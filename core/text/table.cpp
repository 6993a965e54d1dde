#include "core/text/table.h"

#include <algorithm>
#include <utility>

#include "kernels/error.h"

namespace headwise {

std::vector<TableRow> parse_table(std::string_view text, const std::string& source) {
  std::vector<TableRow> rows;
  std::string separators = ",;\t";
  TableRow row{.line = 1};
  std::string cell;
  const auto end_cell = [&] {
    cell.erase(cell.find_last_not_of(' ') + 1);
    row.cells.push_back(std::exchange(cell, {}));
  };
  const auto end_row = [&](int64_t next_line) {
    end_cell();
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
    row = {.line = next_line};
  };

  int64_t line = 1;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool ends_line = letter == '\n' || (letter == '\r' && !text.substr(i).starts_with("\r\n"));
    line += ends_line ? 1 : 0;
    if (quoted && text.substr(i).starts_with("\"\"")) {
      cell += text[i++];
    } else if (letter == '"' && (quoted || cell.empty())) {
      quoted = !quoted;
    } else if (!quoted && ends_line) {
      end_row(line);
    } else if (!quoted && separators.find(letter) != std::string::npos) {
      separators = letter;
      end_cell();
    } else if (letter != '\r' && (letter != ' ' || !cell.empty())) {
      cell += letter;
    }
  }
  if (quoted) throw Error("in {}, a quotation mark at line {} is never closed; close or remove it", source, row.line);
  end_row(line);
  return rows;
}

}  // namespace headwise
