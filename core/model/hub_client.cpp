#include "core/model/hub_client.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/model/hub_names.h"
#include "core/model/hub_settings.h"

namespace headwise {
namespace {

using namespace std::chrono_literals;

// The hub gives these with its redirect. The store that it redirects to has other names for the file.
constexpr std::array kHubHeaders{"x-repo-commit", "x-linked-etag", "x-linked-size"};

// The scheme, host and port.
std::string_view origin(std::string_view url) { return url.substr(0, url.find_first_of("/?#", url.find("//") + 2)); }

std::string bare_etag(std::string etag) {
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

std::optional<int64_t> parse_size(const std::string& text) {
  int64_t size = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  return size >= 0 && *end == '\0' ? std::optional(size) : std::nullopt;
}

}  // namespace

HubClient::HubClient(std::string id, std::unique_ptr<Transport> transport, Progress progress)
    : id_(std::move(id)),
      transport_(std::move(transport)),
      progress_(std::move(progress)),
      endpoint_(hub_endpoint()),
      token_(hub_token()) {}

HttpResponse HubClient::send(HttpRequest request, const std::string& revision, const std::string& name) {
  constexpr int kMostRedirects = 10;
  request.url = std::format("{}/{}/resolve/{}/{}", endpoint_, id_, revision, name);
  request.token = token_;
  std::map<std::string, std::string> from_hub;
  for (int hop = 0; hop <= kMostRedirects; ++hop) {
    HttpResponse response = transport_->send(request, progress_);
    for (const char* key : kHubHeaders) {
      if (response.headers.contains(key)) from_hub.try_emplace(key, response.header(key));
    }
    const bool described = !request.receive && from_hub.size() == kHubHeaders.size();
    if (response.redirect.empty() || !response.failure.empty() || described) {
      for (const auto& [key, value] : from_hub) response.headers[key] = value;
      if (described && !response.redirect.empty()) response.status = 200;
      return response;
    }
    if (request.url.starts_with("https:") && !response.redirect.starts_with("https:")) {
      distrust(name, "a redirect to an unencrypted address");
    }
    // A renamed model redirects within the endpoint, and a gated one still needs the token there.
    if (origin(response.redirect) != origin(endpoint_)) request.token.clear();
    request.url = response.redirect;
  }
  distrust(name, "endless redirects");
}

HttpResponse HubClient::ask_about(const std::string& revision, const std::string& name) {
  return send({.patience = hub_patience("HF_HUB_ETAG_TIMEOUT", 10s)}, revision, name);
}

RemoteFile HubClient::describe(const HttpResponse& response, const std::string& name) const {
  if (response.status != 200 || !response.failure.empty()) fail(response, name);
  const auto either = [&](const char* first, const char* second) {
    return response.header(response.headers.contains(first) ? first : second);
  };
  const std::string commit = response.header("x-repo-commit");
  const std::string etag = bare_etag(either("x-linked-etag", "etag"));
  const auto size = parse_size(either("x-linked-size", "content-length"));
  if (!is_commit(commit)) distrust(name, "no valid commit id");
  if (!is_plain_name(etag)) distrust(name, "no valid ETag");
  if (!size) distrust(name, "no valid size");
  return {.name = name, .commit = commit, .etag = etag, .size = *size};
}

RemoteFile HubClient::find_config() { return describe(ask_about("main", "config.json"), "config.json"); }

std::optional<RemoteFile> HubClient::find(const std::string& commit, const std::string& name) {
  const HttpResponse response = ask_about(commit, name);
  if (response.status == 404) return std::nullopt;
  RemoteFile file = describe(response, name);
  if (file.commit != commit) distrust(name, "another commit than the one asked for");
  return file;
}

void HubClient::download(const RemoteFile& file, int64_t offset, const Writer& write) {
  while (offset < file.size) {
    std::optional<int64_t> position;
    const auto receive = [&](const HttpResponse& response, std::string_view bytes) {
      if (!position) {
        const bool resumed = response.status == 206;
        if (resumed && !response.header("content-range").starts_with(std::format("bytes {}-", offset))) {
          distrust(file.name, "the wrong part of the file");
        }
        // Caught here, a proxy's error page never enters a download that a later run would resume.
        position = resumed ? offset : 0;
        if (const auto length = parse_size(response.header("content-length"));
            length && *length != file.size - *position) {
          distrust(file.name, "another size than it announced");
        }
      }
      if (std::ssize(bytes) > file.size - *position) distrust(file.name, "another size than it announced");
      write(*position, bytes);
      *position += std::ssize(bytes);
    };
    const HttpRequest request{
        .offset = offset, .patience = hub_patience("HF_HUB_DOWNLOAD_TIMEOUT", 30s), .receive = receive};
    const HttpResponse response = send(request, file.commit, file.name);
    // A broken connection is tried again for as long as each try gets further.
    if (position.value_or(0) <= offset) fail(response, file.name);
    offset = *position;
  }
}

void HubClient::fail(const HttpResponse& response, const std::string& name) const {
  if (!response.failure.empty()) {
    throw Error("cannot download {} of {}: {}; check the network and HF_ENDPOINT, then run again to resume", name, id_,
                response.failure);
  }
  const std::string code = response.header("x-error-code");
  const char* token_cure = token_.empty() ? "set HF_TOKEN to an access token" : "check that your token can read it";
  if (code == "GatedRepo") throw Error("{} is gated; accept its terms on its page on the hub, and {}", id_, token_cure);
  if (code == "EntryNotFound") {
    throw Error("{} has no {}; choose a model in the format of transformers", id_, name);
  }
  if (response.status == 403) {
    throw Error("the hub forbids access to {}; if it is gated or private, ask for access and {}", id_, token_cure);
  }
  // So as not to reveal private models, the hub answers 401 for those that do not exist.
  if (response.status == 401 || response.status == 404) {
    throw Error("there is no folder or hub model named {}; check the spelling, or if the model is private, {}", id_,
                token_cure);
  }
  throw Error("the hub did not deliver {} of {} (HTTP status {}); try again later", name, id_, response.status);
}

void HubClient::distrust(const std::string& name, std::string_view fault) const {
  throw Error("the server answered for {} of {} with {}; check HF_ENDPOINT and any proxy", name, id_, fault);
}

}  // namespace headwise
