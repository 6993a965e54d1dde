#include "core/text/text_file.h"

#include <algorithm>
#include <fstream>
#include <string_view>

#include "core/base/limits.h"
#include "core/text/unicode.h"
#include "kernels/error.h"

namespace headwise {

namespace {

std::string read_bytes(const Path& path) {
  const auto check_size = [&](int64_t bytes) {
    if (bytes <= limits::kTextBytes) return;
    throw Error("{} is past the limit for text of {} bytes; give a part of it", path.string(), limits::kTextBytes);
  };
  if (std::error_code ignored; !is_fifo(path, ignored)) {
    const MappedFile file(path);
    check_size(std::ssize(file.text()));
    return std::string(file.text());
  }
  std::ifstream pipe(path, std::ios::binary);
  std::string bytes;
  for (std::string piece(1 << 16, '\0'); pipe.read(piece.data(), std::ssize(piece)).gcount() > 0;) {
    check_size(std::ssize(bytes.append(piece, 0, pipe.gcount())));
  }
  return bytes;
}

}  // namespace

std::string read_text_file(const Path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string bytes = read_bytes(path);
  std::string_view text = bytes;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // UTF-16 without a mark is valid UTF-8, in which every other byte is zero.
  const bool mostly_zeros = 8 * std::ranges::count(text, '\0') > std::ssize(text);
  if (const auto offset = mostly_zeros ? text.find('\0') : find_invalid_utf8(text)) {
    throw Error("{} is not UTF-8 text at line {}; convert it, as with iconv -f ITS-ENCODING -t UTF-8", path.string(),
                1 + std::ranges::count(text.substr(0, *offset), '\n'));
  }
  return std::string(text);
}

}  // namespace headwise
