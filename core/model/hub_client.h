#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/progress.h"
#include "core/model/hub_transport.h"

namespace headwise {

// One file of one commit. Its names are safe as parts of a path.
struct RemoteFile {
  std::string name;
  std::string commit;
  std::string etag;
  int64_t size = 0;
};

// Speaks the hub's protocol for one model.
class HubClient {
 public:
  using Writer = std::function<void(int64_t offset, std::string_view bytes)>;

  HubClient(std::string id, std::unique_ptr<Transport> transport, Progress progress);

  // config.json at the head of the main branch, which also shows that the model exists and is open to the user.
  RemoteFile find_config();
  std::optional<RemoteFile> find(const std::string& commit, const std::string& name);
  // Returns only when every byte from `offset` on was written. A server that cannot resume makes it start from zero.
  void download(const RemoteFile& file, int64_t offset, const Writer& write);

 private:
  HttpResponse send(HttpRequest request, const std::string& revision, const std::string& name);
  HttpResponse ask_about(const std::string& revision, const std::string& name);
  RemoteFile describe(const HttpResponse& response, const std::string& name) const;
  [[noreturn]] void fail(const HttpResponse& response, const std::string& name) const;
  [[noreturn]] void distrust(const std::string& name, std::string_view fault) const;

  std::string id_;
  std::unique_ptr<Transport> transport_;
  Progress progress_;
  std::string endpoint_;
  std::string token_;
};

}  // namespace headwise
