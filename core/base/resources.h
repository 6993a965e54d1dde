#pragma once

#include <map>
#include <string_view>

namespace headwise {

// The files under resources/ that are compiled in, by their path there.
const std::map<std::string_view, std::string_view>& resources();

}  // namespace headwise
