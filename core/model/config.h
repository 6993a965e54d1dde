#pragma once

#include <string>

#include "core/base/json.h"
#include "core/model/architecture.h"

namespace headwise {

// The settings in a config.json. A key that is null counts as absent.
class Config {
 public:
  Config(Json json, std::string source);

  bool has(const std::string& key) const;
  // A whole number from 1 to `limit`.
  int64_t count(const std::string& key, int64_t fallback, int64_t limit) const;
  double positive(const std::string& key, double fallback) const;
  bool flag(const std::string& key, bool fallback) const;
  std::string text(const std::string& key, const std::string& fallback) const;
  Config nested(const std::string& key) const;

  [[noreturn]] void refuse(const std::string& key, std::string_view wanted) const;
  const std::string& source() const { return source_; }

 private:
  Json json_;
  std::string source_;
};

Architecture read_architecture(const Config& config);

// The text of a config that says whether the embedding is tied, which the tensors may have settled.
std::string settled_config(Json config, const Architecture& model);

// Refuses shapes that no model can have, whichever kind of file they came from.
void check_architecture(const Architecture& model, const std::string& source);

}  // namespace headwise
