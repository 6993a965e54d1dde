#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/files.h"
#include "core/base/progress.h"
#include "core/model/hub_client.h"

namespace headwise {

// One model's part of the cache, laid out and locked as huggingface_hub does it, so that the two can share.
class HubCache {
 public:
  explicit HubCache(const std::string& id);

  Path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }
  bool has(const std::string& commit, const std::string& name) const;

  // The commit that the main branch had when last seen.
  std::optional<std::string> main_commit() const;
  void set_main_commit(const std::string& commit) const;

  // How much of the file is still to be downloaded.
  int64_t missing_bytes(const RemoteFile& file) const;
  // Puts the file in its snapshot, and advances `stage` by the bytes downloaded. Waits if another process is at it.
  void add(const RemoteFile& file, HubClient& client, Stage& stage) const;

 private:
  Path blob(const RemoteFile& file) const { return folder_ / "blobs" / file.etag; }
  Path partial_blob(const RemoteFile& file) const { return blob(file) += ".incomplete"; }
  void download(const RemoteFile& file, HubClient& client, Stage& stage) const;
  void link(const RemoteFile& file) const;

  Path folder_;
  Path locks_;
};

}  // namespace headwise
