#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace headwise {

// 32 hexadecimal digits that identify the content. It guards against accidents, not against forgery.
std::string hash_of(Bytes bytes);
inline std::string hash_of(std::string_view text) { return hash_of(std::as_bytes(std::span(text))); }

}  // namespace headwise
