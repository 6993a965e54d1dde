#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/files.h"
#include "kernels/error.h"

namespace headwise {

// HEADWISE_CACHE, or a folder in the user's cache.
Path default_cache_folder();

// The files that were computed from one set of inputs. The cache only ever saves time, so a file that is missing,
// damaged or cannot be written is no failure: it is computed again.
class CacheEntry {
 public:
  // `inputs` must describe everything that the files depend on.
  CacheEntry(const Path& cache_folder, const std::string& inputs);

  template <class Read>
  auto load(const std::string& name, Read read) const -> std::optional<decltype(read(Path()))> {
    try {
      return read(folder_ / name);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void store(const std::string& name, const std::function<void(AtomicFile&)>& write) const;
  // Whether `bytes` more would take only a modest share of the free disk.
  bool has_room_for(int64_t bytes) const;

 private:
  Path folder_;
};

}  // namespace headwise
