#include "core/base/json.h"

#include "core/base/limits.h"

namespace headwise {
namespace {

// The parser's own depth callback takes time quadratic in the number of objects.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') quoted = !quoted;
    if (quoted) {
      i += letter == '\\' ? 1 : 0;
    } else if (letter == '[' || letter == '{') {
      if (++depth > limits::kJsonDepth) return true;
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  if (std::ssize(text) > limits::kJsonBytes || nests_too_deeply(text)) {
    throw Error("{} is past the limit for JSON of {} bytes and {} levels; check that it is the right file", source,
                limits::kJsonBytes, limits::kJsonDepth);
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error("{} is not valid JSON ({}); correct it or download it again", source, error.what());
  }
}

Json read_json(const Path& path) { return parse_json(MappedFile(path).text(), path.string()); }

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace headwise
