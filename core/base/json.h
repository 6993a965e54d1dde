#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "core/base/files.h"
#include "kernels/error.h"

namespace headwise {

using Json = nlohmann::json;

// Parses within the limits on size and depth. `source` names the text in messages.
Json parse_json(std::string_view text, const std::string& source);
Json read_json(const Path& path);
// Never fails: bytes that are not UTF-8, as a path may have, are replaced.
std::string dump_json(const Json& json, int indent = -1);

// Runs `read`, which picks values out of parsed JSON, and blames `source` for a missing key or a wrong type.
template <class Read>
auto interpret_json(const std::string& source, Read read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    throw Error("{} has an unexpected structure ({}); restore it from its source", source, error.what());
  }
}

}  // namespace headwise
