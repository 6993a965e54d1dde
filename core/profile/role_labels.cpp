#include "core/profile/role_labels.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text/table.h"
#include "core/text/text_file.h"
#include "kernels/error.h"

namespace headwise {
namespace {

std::string lowered(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

size_t column_named(const TableRow& header, std::string_view name) {
  const auto count = std::ranges::count(header.cells, name, lowered);
  if (count != 1) {
    throw Error("there {} column '{}'; start with a header such as layer,head,role",
                count == 0 ? "is no" : "is a second", name);
  }
  return std::ranges::find(header.cells, name, lowered) - header.cells.begin();
}

// A table with gaps is often saved with 3.0 for 3.
int index_below(int64_t count, std::string_view what, std::string_view cell) {
  double value = -1;
  const bool is_number = std::from_chars(cell.begin(), cell.end(), value).ptr == cell.end();
  if (!is_number || value < 0 || value >= count || value != std::floor(value)) {
    throw Error("the model has no {} '{:.20}'; count from 0 to {}", what, cell, count - 1);
  }
  return static_cast<int>(value);
}

}  // namespace

RoleLabels read_role_labels(const Path& path, const Architecture& model) {
  const std::vector<TableRow> rows = parse_table(read_text_file(path), path.string());
  RoleLabels labels;
  std::array<size_t, 3> columns{};
  for (const TableRow& row : rows) {
    try {
      if (&row == &rows.front()) {
        columns = {column_named(row, "layer"), column_named(row, "head"), column_named(row, "role")};
        labels.began_as_ours = std::ranges::count(row.cells, "p_positional") > 0;
        continue;
      }
      const auto cell = [&](size_t which) {
        return columns[which] < row.cells.size() ? row.cells[columns[which]] : "";
      };
      if (cell(2).empty()) continue;
      const int layer = index_below(model.layer_count(), "layer", cell(0));
      const int head = index_below(model.layers[layer].heads, "head", cell(1));
      const Role role = role_named(lowered(cell(2)));
      if (labels.roles.emplace(std::pair(layer, head), role).first->second != role) {
        throw Error("head {}.{} already has another role; keep one of its rows", layer, head);
      }
    } catch (const Error& error) {
      throw Error("in {} at line {}, {}", path.string(), row.line, error.what());
    }
  }
  if (labels.roles.empty()) throw Error("{} labels no head; add rows under the header layer,head,role", path.string());
  return labels;
}

}  // namespace headwise
