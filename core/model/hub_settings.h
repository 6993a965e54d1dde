#pragma once

#include <chrono>
#include <string>

#include "core/base/files.h"

// What the hub's environment variables say, with huggingface_hub's defaults.
namespace headwise {

Path hub_cache_folder();
// With no slash at its end.
std::string hub_endpoint();
// Empty if the user has none.
std::string hub_token();
bool hub_is_offline();
// The timeout that `variable` sets.
std::chrono::seconds hub_patience(const char* variable, std::chrono::seconds fallback);

}  // namespace headwise
