#include "core/model/hub_settings.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>

#include "core/model/hub_names.h"
#include "kernels/error.h"

namespace headwise {
namespace {

Path path_setting(const char* variable, const Path& fallback) {
  const std::string value = environment(variable);
  if (value.starts_with("~/")) return environment("HOME") + value.substr(1);
  return value.empty() ? fallback : Path(value);
}

Path home_folder() { return path_setting("HF_HOME", user_cache_folder() / "huggingface"); }

}  // namespace

Path hub_cache_folder() {
  return path_setting("HF_HUB_CACHE", path_setting("HUGGINGFACE_HUB_CACHE", home_folder() / "hub"));
}

std::string hub_endpoint() {
  std::string endpoint = environment("HF_ENDPOINT");
  if (endpoint.empty()) return "https://huggingface.co";
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
    throw Error("HF_ENDPOINT does not begin with https:// or http://; correct it or unset it");
  }
  return endpoint;
}

std::string hub_token() {
  std::string token = trim_space(environment("HF_TOKEN"));
  std::string source = "HF_TOKEN";
  std::error_code ignored;
  if (const Path file = path_setting("HF_TOKEN_PATH", home_folder() / "token");
      token.empty() && is_regular_file(file, ignored)) {
    token = trim_space(MappedFile(file).text());
    source = file.string();
  }
  if (!std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; })) {
    throw Error("the token in {} has a character that no token has; copy it again from the hub's settings", source);
  }
  return token;
}

bool hub_is_offline() {
  const std::string value = environment("HF_HUB_OFFLINE");
  return std::ranges::any_of(std::array{"1", "on", "yes", "true"},
                             [&](const char* yes) { return ::strcasecmp(value.c_str(), yes) == 0; });
}

std::chrono::seconds hub_patience(const char* variable, std::chrono::seconds fallback) {
  constexpr long kLongest = 3600;
  const long seconds = std::strtol(environment(variable).c_str(), nullptr, 10);
  return seconds > 0 ? std::chrono::seconds(std::min(seconds, kLongest)) : fallback;
}

}  // namespace headwise
