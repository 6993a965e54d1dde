#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "core/base/files.h"
#include "kernels/error.h"

namespace headwise {

// An empty folder that is removed, with all that it holds, at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "headwise-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw Error("cannot make {}; point TMPDIR at a writable folder", name);
    path_ = name;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

// Sets an environment variable, or unsets it when given no value, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value) : name_(std::move(name)) {
    if (const char* current = std::getenv(name_.c_str())) saved_ = current;
    assign(value);
  }
  ~ScopedVariable() { assign(saved_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  void assign(const std::optional<std::string>& value) const {
    if (value) {
      ::setenv(name_.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name_.c_str());
    }
  }

  std::string name_;
  std::optional<std::string> saved_;
};

}  // namespace headwise
