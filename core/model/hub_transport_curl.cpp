#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>
#include <new>

#include "core/base/files.h"
#include "core/model/hub_names.h"
#include "core/model/hub_transport.h"

namespace headwise {
namespace {

// One request, attached to the pool for as long as it lives.
class Exchange {
 public:
  Exchange(CURLM* pool, const HttpRequest& request) : pool_(pool), request_(request), easy_(curl_easy_init()) {
    if (easy_ == nullptr) throw std::bad_alloc();
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "headwise");
    set(CURLOPT_NOBODY, request.receive ? 0L : 1L);
    if (request.offset > 0) set(CURLOPT_RANGE, std::format("{}-", request.offset).c_str());
    if (!request.token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
    for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {  // The later one wins.
      if (const std::string bundle = environment(name); !bundle.empty()) set(CURLOPT_CAINFO, bundle.c_str());
    }
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.patience.count()));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Otherwise cancelling waits for a name lookup to end.
    set(CURLOPT_BUFFERSIZE, 1L << 19);
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_HEADERFUNCTION, &forward<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &forward<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    curl_multi_add_handle(pool_, easy_);
  }
  ~Exchange() {
    curl_multi_remove_handle(pool_, easy_);
    curl_easy_cleanup(easy_);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  HttpResponse run(const Progress& progress) {
    constexpr int kMillisecondsBetweenChecks = 100;
    for (int running = 1; running > 0;) {
      progress.throw_if_stopped();
      CURLMcode code = curl_multi_perform(pool_, &running);
      if (code == CURLM_OK && running > 0)
        code = curl_multi_poll(pool_, nullptr, 0, kMillisecondsBetweenChecks, nullptr);
      if (code != CURLM_OK) return {.failure = curl_multi_strerror(code)};
    }
    if (thrown_) std::rethrow_exception(thrown_);
    int queued = 0;
    const CURLMsg* outcome = curl_multi_info_read(pool_, &queued);
    if (const CURLcode code = outcome != nullptr ? outcome->data.result : CURLE_FAILED_INIT; code != CURLE_OK) {
      response_.failure = message_.front() != '\0' ? message_.data() : curl_easy_strerror(code);
    }
    const char* redirect = nullptr;
    curl_easy_getinfo(easy_, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) response_.redirect = redirect;
    return response_;
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  // An exception must not pass through C, so it waits for run() to throw it.
  template <void (Exchange::*Take)(std::string_view)>
  static size_t forward(char* data, size_t /*item_size*/, size_t size, void* self) {
    auto* exchange = static_cast<Exchange*>(self);
    try {
      (exchange->*Take)({data, size});
      return size;
    } catch (...) {
      exchange->thrown_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  void take_header(std::string_view line) {
    long status = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    std::string name(line.substr(0, colon));
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    response_.headers[name] = trim_space(line.substr(colon + 1));
  }

  void take_body(std::string_view bytes) {
    if (request_.receive && response_.status / 100 == 2) request_.receive(response_, bytes);
  }

  CURLM* pool_;
  const HttpRequest& request_;
  CURL* easy_;
  HttpResponse response_;
  std::array<char, CURL_ERROR_SIZE> message_{};
  std::exception_ptr thrown_;
};

// The multi interface keeps connections open between requests, and hands control back often enough to cancel.
class CurlTransport : public Transport {
 public:
  HttpResponse send(const HttpRequest& request, const Progress& progress) override {
    return Exchange(pool_.get(), request).run(progress);
  }

 private:
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> pool_{curl_multi_init(), curl_multi_cleanup};
};

}  // namespace

std::unique_ptr<Transport> make_transport() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw Error("libcurl cannot start ({}); install it again", curl_easy_strerror(started));
  return std::make_unique<CurlTransport>();
}

}  // namespace headwise
