#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/progress.h"

namespace headwise {

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string redirect;                        // The absolute address that a redirect points to.
  std::string failure;                         // Why the exchange broke off, if it did.

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct HttpRequest {
  std::string url;
  std::string token;
  int64_t offset = 0;                 // The first byte wanted.
  std::chrono::seconds patience{30};  // How long the server may be silent.
  // Takes the body of a successful response, piece by piece. Without it, only the headers are asked for.
  std::function<void(const HttpResponse&, std::string_view)> receive;
};

// Single HTTP exchanges. It follows no redirect, so that the caller decides where a token goes.
class Transport {
 public:
  virtual ~Transport() = default;

  // Throws only Cancelled, or what `receive` throws.
  virtual HttpResponse send(const HttpRequest& request, const Progress& progress) = 0;
};

// Null in a build that cannot download.
std::unique_ptr<Transport> make_transport();

}  // namespace headwise
