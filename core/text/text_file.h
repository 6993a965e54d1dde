#pragma once

#include <string>

#include "core/base/files.h"

namespace headwise {

// A user's text, from a file or a pipe, byte for byte but for a leading byte-order mark. Anything but UTF-8 is refused.
std::string read_text_file(const Path& path);

}  // namespace headwise
