#include "core/model/hub_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "core/model/hub_names.h"
#include "core/model/hub_settings.h"

namespace headwise {
namespace {

[[noreturn]] void fail_to_write(const Path& path, const std::error_code& error) {
  throw Error("cannot write {}: {}; make room there, or point HF_HUB_CACHE at a folder that you can write to",
              path.string(), error.message());
}

void make_parent(const Path& path) {
  std::error_code error;
  create_directories(path.parent_path(), error);
  if (error) fail_to_write(path, error);
}

std::optional<int64_t> size_of(const Path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(file_size(path, error));
  return error ? std::nullopt : std::optional(size);
}

// Unlike an AtomicFile, it outlives a failure, so that the next run can go on with it.
class KeptFile {
 public:
  explicit KeptFile(Path path) : path_(std::move(path)) {
    make_parent(path_);
    descriptor_ = ::open(path_.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC | O_NOFOLLOW, 0666);
    check(descriptor_);
  }
  ~KeptFile() { ::close(descriptor_); }
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;

  // Held until the file is closed. Where the file system has no locks, writers at least write the same bytes.
  bool try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }
  void clear() const { check(::ftruncate(descriptor_, 0)); }

  void write(int64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
      if (written < 0 && errno == EINTR) continue;
      check(written);
      offset += written;
      bytes.remove_prefix(written);
    }
  }

  // Starts writing to the disk, so that the wait in move_to, which cannot be cancelled, is short.
  void flush() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

  void move_to(const Path& destination) const {
    check(::fsync(descriptor_));
    check(::rename(path_.c_str(), destination.c_str()));
  }

 private:
  void check(ssize_t result) const {
    if (result < 0) fail_to_write(path_, {errno, std::generic_category()});
  }

  Path path_;
  int descriptor_ = -1;
};

}  // namespace

HubCache::HubCache(const std::string& id) {
  const size_t slash = id.find('/');
  const std::string name = std::format("models--{}--{}", id.substr(0, slash), id.substr(slash + 1));
  const Path root = hub_cache_folder();
  folder_ = root / name;
  locks_ = root / ".locks" / name;
}

bool HubCache::has(const std::string& commit, const std::string& name) const {
  return size_of(snapshot(commit) / name).has_value();
}

std::optional<std::string> HubCache::main_commit() const {
  const Path path = folder_ / "refs" / "main";
  const std::string commit = size_of(path) ? trim_space(MappedFile(path).text()) : "";
  return is_commit(commit) ? std::optional(commit) : std::nullopt;
}

void HubCache::set_main_commit(const std::string& commit) const {
  if (main_commit() == commit) return;  // So a complete cache may be read-only.
  const Path path = folder_ / "refs" / "main";
  make_parent(path);
  write_file(path, commit);
}

int64_t HubCache::missing_bytes(const RemoteFile& file) const {
  if (size_of(blob(file)) == file.size) return 0;
  const int64_t kept = size_of(partial_blob(file)).value_or(0);
  return kept <= file.size ? file.size - kept : file.size;
}

void HubCache::add(const RemoteFile& file, HubClient& client, Stage& stage) const {
  const KeptFile lock(locks_ / (file.etag + ".lock"));
  while (!lock.try_lock()) {
    stage.advance(0);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  if (has(file.commit, file.name)) return;
  if (size_of(blob(file)) != file.size) download(file, client, stage);
  link(file);
}

void HubCache::download(const RemoteFile& file, HubClient& client, Stage& stage) const {
  constexpr int64_t kFlushBytes = 1 << 24;
  const int64_t missing = missing_bytes(file);
  const KeptFile partial(partial_blob(file));
  if (missing == file.size) partial.clear();
  std::error_code error;
  if (const auto free = space(folder_, error).available; !error && std::cmp_less(free, missing)) {
    throw Error("{} needs {} more bytes but {} has {} free; make room there, or point HF_HUB_CACHE at another disk",
                file.name, missing, folder_.string(), free);
  }
  int64_t reached = file.size - missing;
  client.download(file, reached, [&](int64_t offset, std::string_view bytes) {
    partial.write(offset, bytes);
    const int64_t before = std::exchange(reached, std::max(reached, offset + std::ssize(bytes)));
    if (before / kFlushBytes != reached / kFlushBytes) partial.flush();
    stage.advance(static_cast<double>(reached - before));
  });
  if (size_of(partial_blob(file)) != file.size) {
    throw Error("{} changed while it was downloaded; run again", partial_blob(file).string());
  }
  partial.move_to(blob(file));
}

void HubCache::link(const RemoteFile& file) const {
  const Path path = snapshot(file.commit) / file.name;
  const Path target = Path("../../blobs") / file.etag;
  make_parent(path);
  std::error_code error;
  // A link that was left when its blob was deleted may already be right, and then a reader may be using it.
  if (read_symlink(path, error) == target) return;
  remove(path, error);
  create_symlink(target, path, error);
  if (error) rename(blob(file), path, error);  // The file system has no links.
  if (error) fail_to_write(path, error);
}

}  // namespace headwise
