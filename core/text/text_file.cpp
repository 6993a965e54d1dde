#include "core/text/text_file.h"

#include <algorithm>
#include <string_view>

#include "core/base/limits.h"
#include "core/text/unicode.h"
#include "kernels/error.h"

namespace headwise {

std::string read_text_file(const Path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const MappedFile file(path);
  std::string_view text = file.text();
  if (std::ssize(text) > limits::kTextBytes) {
    throw Error("{} is past the limit for text of {} bytes; give a part of it", path.string(), limits::kTextBytes);
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (const auto offset = find_invalid_utf8(text)) {
    throw Error("{} is not UTF-8 text at line {}; convert it, as with iconv -f ITS-ENCODING -t UTF-8", path.string(),
                1 + std::ranges::count(text.substr(0, *offset), '\n'));
  }
  return std::string(text);
}

}  // namespace headwise
