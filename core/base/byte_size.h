#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headwise {

// "91MB", "1.5 GiB" or a bare number of bytes. kB, MB, GB and TB are decimal; KiB, MiB, GiB and TiB are binary.
int64_t parse_byte_size(std::string_view text);

// For people: "90.9 MB".
std::string format_byte_size(int64_t bytes);

}  // namespace headwise
