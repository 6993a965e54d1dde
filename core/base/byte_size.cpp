#include "core/base/byte_size.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "kernels/error.h"

namespace headwise {

int64_t parse_byte_size(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                              {"b", 1},
                                                                              {"kb", 1e3},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"tb", 1e12},
                                                                              {"kib", 0x1p10},
                                                                              {"mib", 0x1p20},
                                                                              {"gib", 0x1p30},
                                                                              {"tib", 0x1p40}});
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(rest, text.data() + text.size());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [name, multiple] : kUnits) {
    const double bytes = number * multiple;
    if (error == std::errc() && unit == name && bytes >= 1 && bytes < 1e18) return std::llround(bytes);
  }
  throw Error("'{}' is not a size; write a number of bytes, or one like 91MB, 4.5GB or 8GiB", text);
}

std::string format_byte_size(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return std::format("{:.2f} GB", size / 1e9);
  if (size >= 1e6) return std::format("{:.1f} MB", size / 1e6);
  return std::format("{:.1f} kB", size / 1e3);
}

}  // namespace headwise
