#include "core/model/hub.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <vector>

#include "core/model/hub_transport.h"
#include "tests/support/temporary_folder.h"

namespace headwise {
namespace {

using namespace std::chrono_literals;
using Names = std::set<std::string>;

struct Request {
  std::string method;
  std::string path;
  std::string token;
  size_t offset = 0;

  std::string file() const { return Path(path).filename(); }
};

struct Reply {
  int status = 200;
  std::map<std::string, std::string> headers;
  std::string body;
  size_t cut_after = std::string::npos;  // Bytes of the body.
  bool stalls = false;                   // After the cut, in place of hanging up.
};

// Answers one request at a time on a free port of 127.0.0.1. The status 0 hangs up without a word.
class Server {
 public:
  explicit Server(std::function<Reply(const Request&)> answer) : answer_(std::move(answer)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_, generic, size) != 0 || ::listen(listener_, 16) != 0 ||
        ::getsockname(listener_, generic, &size) != 0) {
      throw Error("cannot listen on 127.0.0.1; allow that to run these tests");
    }
    url_ = std::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int connection = 0; (connection = ::accept(listener_, nullptr, nullptr)) >= 0; ::close(connection)) {
        serve(connection);
      }
    });
  }
  ~Server() {
    ::shutdown(listener_, SHUT_RDWR);
    thread_.join();
    ::close(listener_);
  }

  const std::string& url() const { return url_; }
  std::vector<Request> take_requests() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  void serve(int connection) {
    std::string head;
    char letter = 0;
    while (!head.ends_with("\r\n\r\n") && ::read(connection, &letter, 1) == 1) head += letter;
    std::istringstream words(head);
    Request request;
    words >> request.method >> request.path;
    for (std::string word; words >> word;) {
      if (word == "Bearer") words >> request.token;
      if (word.starts_with("bytes=")) request.offset = std::stoul(word.substr(6));
    }
    {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(request);
    }
    Reply reply = answer_(request);
    if (reply.status == 0) return;
    reply.headers.try_emplace("Content-Length", std::to_string(reply.body.size()));
    std::string text = std::format("HTTP/1.1 {} Status\r\nConnection: close\r\n", reply.status);
    for (const auto& [name, value] : reply.headers) text += std::format("{}: {}\r\n", name, value);
    text += "\r\n" + (request.method == "GET" ? reply.body.substr(0, reply.cut_after) : "");
    ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
    if (reply.stalls) ::recv(connection, &letter, 1, 0);
  }

  std::function<Reply(const Request&)> answer_;
  int listener_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
  std::mutex mutex_;
  std::vector<Request> requests_;
  std::thread thread_;
};

std::string content_of(const Path& path) { return std::string(MappedFile(path).text()); }

Names names_in(const Path& folder) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

std::string etag_of(const std::string& content) { return std::format("{:040x}", std::hash<std::string>()(content)); }

// A hub that holds owner/model. Like the real one, it keeps weights in a store at another address.
class HubTest : public testing::Test {
 protected:
  HubTest() {
    for (int i = 0; i < 20'000; ++i) files["model.safetensors"] += std::to_string(i);
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE",
                             "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"}) {
      variables.emplace_back(name, std::nullopt);
    }
    variables.emplace_back("HF_HOME", home.path());
    variables.emplace_back("HF_ENDPOINT", hub.url() + "/");
    variables.emplace_back("no_proxy", "127.0.0.1");
  }

  Reply answer(const Request& request, bool is_store) {
    Reply reply{.status = 404, .headers = {{"X-Error-Code", "EntryNotFound"}}};
    if (const auto found = files.find(request.file()); found != files.end()) {
      const std::string& content = found->second;
      const std::string etag = std::format("\"{}\"", etag_of(content));
      reply = {.headers = {{"ETag", is_store ? "\"the-stores-own\"" : "W/" + etag}}, .body = content};
      if (!is_store && request.file().ends_with(".safetensors")) {
        reply = {.status = 302,
                 .headers = {{"Location", store.url() + "/" + request.file()},
                             {"X-Linked-Etag", etag},
                             {"X-Linked-Size", std::to_string(content.size())}},
                 .body = "Found"};
      } else if (request.offset > 0) {
        reply.status = 206;
        reply.body.erase(0, request.offset);
        reply.headers["Content-Range"] =
            std::format("bytes {}-{}/{}", request.offset, content.size() - 1, content.size());
      }
      if (!is_store) reply.headers["X-Repo-Commit"] = commit;
    }
    if (const auto& alter = is_store ? alter_store : alter_hub) alter(request, reply);
    return reply;
  }

  static Path fetch(ModelFiles needed = ModelFiles::weights, const Progress& progress = {}) {
    return fetch_from_hub("owner/model", needed, progress);
  }

  static void expect_refusal(const std::string& words) {
    try {
      fetch();
      ADD_FAILURE() << "no error with: " << words;
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
      EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "hf_secret", error.what());
    }
  }

  void expect_whole_weights() { EXPECT_TRUE(content_of(fetch() / "model.safetensors") == files["model.safetensors"]); }
  Path weights_blob() { return repository / "blobs" / etag_of(files["model.safetensors"]); }

  TemporaryFolder home;
  Path repository = home / "hub/models--owner--model";
  std::string commit = std::string(40, 'a');
  std::map<std::string, std::string> files{{"config.json", R"({"model_type": "llama"})"},
                                           {"tokenizer.json", R"({"model": {}})"},
                                           {"tokenizer_config.json", "{}"},
                                           {"chat_template.jinja", ""},
                                           {"pytorch_model.bin", "not wanted"}};
  std::function<void(const Request&, Reply&)> alter_hub;
  std::function<void(const Request&, Reply&)> alter_store;
  Server store{[this](const Request& request) { return answer(request, true); }};
  Server hub{[this](const Request& request) { return answer(request, false); }};
  std::deque<ScopedVariable> variables;
};

class HubDownloadTest : public HubTest {
 protected:
  void SetUp() override {
    if (!make_transport()) GTEST_SKIP() << "this build has HEADWISE_HUB off";
  }

  static void expect_prompt_cancellation() {
    std::stop_source source;
    auto result = std::async(std::launch::async, [&] { fetch(ModelFiles::weights, {.stop = source.get_token()}); });
    EXPECT_EQ(result.wait_for(500ms), std::future_status::timeout);
    source.request_stop();
    EXPECT_EQ(result.wait_for(1s), std::future_status::ready);
    EXPECT_THROW(result.get(), Cancelled);
  }
};

TEST_F(HubTest, KnowsTheFormOfAnId) {
  for (const char* id : {"HuggingFaceTB/SmolLM2-135M-Instruct", "Qwen/Qwen2.5-0.5B", "a/b_c"}) {
    EXPECT_TRUE(is_hub_id(id)) << id;
  }
  for (const char* id : {"", "model", "/a", "a/", "./a", "../a", "a/..", "a/b/c", "a--b/c", "a-/b", "a/b c", "a/b?c"}) {
    EXPECT_FALSE(is_hub_id(id)) << id;
    EXPECT_THROW(fetch_from_hub(id, ModelFiles::config, {}), Error);
  }
}

TEST_F(HubTest, ReadsAnotherProgramsCacheOffline) {
  const ScopedVariable offline("HF_HUB_OFFLINE", "True");
  const ScopedVariable cache("HF_HUB_CACHE", home / "elsewhere");
  expect_refusal("owner/model is not in the cache, and HF_HUB_OFFLINE is set");
  const Path folder = home / "elsewhere/models--owner--model";
  const Path snapshot = folder / "snapshots" / commit;
  create_directories(snapshot);
  create_directories(folder / "refs");
  write_file(folder / "refs/main", commit);
  for (const char* name : {"config.json", "tokenizer.json"}) write_file(snapshot / name, "{}");
  create_symlink("../../blobs/deleted", snapshot / "model.safetensors");
  EXPECT_EQ(fetch(ModelFiles::tokenizer), snapshot);
  expect_refusal("lacks model.safetensors");
  EXPECT_TRUE(hub.take_requests().empty());
}

TEST_F(HubDownloadTest, FetchesOnlyWhatIsNeededIntoTheHubsLayout) {
  const Path snapshot = repository / "snapshots" / commit;
  EXPECT_EQ(fetch(ModelFiles::config), snapshot);
  EXPECT_EQ(names_in(snapshot), Names{"config.json"});
  EXPECT_EQ(names_in(fetch(ModelFiles::tokenizer)),
            (Names{"chat_template.jinja", "config.json", "tokenizer.json", "tokenizer_config.json"}));

  std::vector<double> fractions;
  fetch(ModelFiles::weights, {.sink = [&](const ProgressUpdate& update) { fractions.push_back(update.fraction); }});
  EXPECT_TRUE(fractions.size() > 2 && std::ranges::is_sorted(fractions) && fractions.back() == 1);
  EXPECT_EQ(names_in(snapshot).size(), 5);
  EXPECT_EQ(read_symlink(snapshot / "model.safetensors"), "../../blobs" / weights_blob().filename());
  EXPECT_EQ(content_of(repository / "refs/main"), commit);

  for (const Request& request : hub.take_requests()) {
    const bool asks_for_the_branch = request.method == "HEAD" && request.file() == "config.json";
    EXPECT_EQ(Path(request.path).parent_path().filename(), asks_for_the_branch ? "main" : commit);
  }
  expect_whole_weights();
  for (const Request& request : hub.take_requests()) EXPECT_EQ(request.method, "HEAD");
}

TEST_F(HubDownloadTest, FetchesTheShardsThatTheIndexLists) {
  files.erase("model.safetensors");
  expect_refusal("choose a copy of the model in safetensors");
  files["model.safetensors.index.json"] = R"({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}})";
  files["1.safetensors"] = "one";
  files["consolidated.safetensors"] = "not wanted";
  expect_refusal("lacks 2.safetensors");
  files["2.safetensors"] = "two";
  const Path snapshot = fetch();
  EXPECT_EQ(content_of(snapshot / "1.safetensors") + content_of(snapshot / "2.safetensors"), "onetwo");
  EXPECT_FALSE(exists(snapshot / "consolidated.safetensors"));

  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(fetch(), snapshot);
  remove(snapshot / "2.safetensors");
  expect_refusal("lacks 2.safetensors");
}

TEST_F(HubDownloadTest, FollowsTheBranchAndReusesBlobs) {
  fetch();
  store.take_requests();
  commit = std::string(40, 'b');
  files["config.json"] = "newer";
  EXPECT_EQ(content_of(fetch() / "config.json"), "newer");
  EXPECT_EQ(content_of(repository / "refs/main"), commit);
  EXPECT_TRUE(store.take_requests().empty());
}

TEST_F(HubDownloadTest, UsesAWholeSnapshotWhenTheHubIsDown) {
  const Path snapshot = fetch(ModelFiles::tokenizer);
  for (const auto& [status, words] : {std::pair{0, "check the network"}, {503, "HTTP status 503"}}) {
    alter_hub = [status](const Request&, Reply& reply) { reply = {.status = status}; };
    EXPECT_EQ(fetch(ModelFiles::tokenizer), snapshot);
    expect_refusal(words);
  }
}

TEST_F(HubDownloadTest, ExplainsRefusals) {
  const auto expect = [&](int status, const std::string& code, const std::string& words) {
    alter_hub = [=](const Request&, Reply& reply) { reply = {.status = status, .headers = {{"X-Error-Code", code}}}; };
    expect_refusal(words);
  };
  expect(401, "GatedRepo", "is gated; accept its terms on its page on the hub, and set HF_TOKEN");
  const ScopedVariable token("HF_TOKEN", "hf_secret");
  expect(403, "GatedRepo", "check that your token can read it");
  expect(401, "RepoNotFound", "no folder or hub model named owner/model");
  expect(404, "EntryNotFound", "has no config.json");
  const ScopedVariable broken_token("HF_TOKEN", "hf_secret\nmore");
  expect_refusal("the token in HF_TOKEN");
  EXPECT_TRUE(names_in(home.path()).empty());
}

TEST_F(HubDownloadTest, SendsTheTokenToTheEndpointAlone) {
  write_file(home / "token", "hf_secret\n");
  alter_hub = [](const Request& request, Reply& reply) {
    if (request.path.starts_with("/owner/"))
      reply = {.status = 307, .headers = {{"Location", "/renamed" + request.path}}};
  };
  expect_whole_weights();
  for (const Request& request : hub.take_requests()) EXPECT_EQ(request.token, "hf_secret");
  EXPECT_EQ(store.take_requests().at(0).token, "");

  const ScopedVariable token("HF_TOKEN", "hf_other");
  fetch();
  EXPECT_EQ(hub.take_requests().at(0).token, "hf_other");
}

TEST_F(HubDownloadTest, ResumesWithinARunAndAcrossRuns) {
  alter_store = [](const Request& request, Reply& reply) { reply.cut_after = request.offset < 2000 ? 1000 : 0; };
  expect_refusal("run again to resume");
  EXPECT_FALSE(exists(weights_blob()));
  EXPECT_FALSE(exists(repository / "refs/main"));
  store.take_requests();
  alter_store = nullptr;
  expect_whole_weights();
  EXPECT_EQ(store.take_requests().at(0).offset, 2000);
}

TEST_F(HubDownloadTest, StartsOverWhenItCannotResume) {
  alter_store = [&](const Request&, Reply& reply) { reply = {.body = files["model.safetensors"]}; };
  create_directories(repository / "blobs");
  for (const size_t kept : {1000, 1'000'000}) {
    remove(weights_blob());
    write_file(weights_blob() += ".incomplete", std::string(kept, 'x'));
    expect_whole_weights();
  }
}

TEST_F(HubDownloadTest, KeepsNoFileOfTheWrongSize) {
  for (const size_t size : {100, 1'000'000}) {
    alter_store = [size](const Request&, Reply& reply) { reply.body = std::string(size, 'x'); };
    expect_refusal("another size than it announced");
    EXPECT_FALSE(exists(weights_blob()));
  }
  alter_store = nullptr;
  expect_whole_weights();
}

TEST_F(HubDownloadTest, RefusesNamesThatWouldLeaveTheCache) {
  const auto expect = [&](const std::string& header, const std::string& value, const std::string& words) {
    alter_hub = [=](const Request&, Reply& reply) { reply.headers[header] = value; };
    expect_refusal(words);
  };
  expect("ETag", "\"../../../escaped\"", "no valid ETag");
  expect("ETag", "..", "no valid ETag");
  expect("X-Repo-Commit", "../../../escaped", "no valid commit id");
  EXPECT_TRUE(names_in(home.path()).empty());

  alter_hub = nullptr;
  files.erase("model.safetensors");
  files["model.safetensors.index.json"] = R"({"weight_map": {"a": "../../../../escaped.safetensors"}})";
  files["escaped.safetensors"] = "weights";
  expect_refusal("does not list plain .safetensors files");
  EXPECT_EQ(names_in(home.path()), Names{"hub"});
}

TEST_F(HubDownloadTest, RefusesAMixOfCommitsAndEndlessRedirects) {
  alter_hub = [](const Request& request, Reply& reply) {
    if (request.file() == "tokenizer.json") reply.headers["X-Repo-Commit"] = std::string(40, 'b');
  };
  expect_refusal("another commit");
  alter_hub = [](const Request&, Reply& reply) { reply = {.status = 302, .headers = {{"Location", "/again"}}}; };
  expect_refusal("endless redirects");
}

TEST_F(HubDownloadTest, CancelsWhileTheServerIsSilent) {
  alter_store = [](const Request&, Reply& reply) {
    reply.cut_after = 1000;
    reply.stalls = true;
  };
  expect_prompt_cancellation();
  EXPECT_FALSE(exists(weights_blob()));
}

TEST_F(HubDownloadTest, WaitsForAnotherProgramsLockUntilCancelled) {
  const Path path = home / "hub/.locks/models--owner--model" / (weights_blob().filename() += ".lock");
  create_directories(path.parent_path());
  const int lock = ::open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  ASSERT_EQ(::flock(lock, LOCK_EX), 0);
  expect_prompt_cancellation();
  EXPECT_TRUE(store.take_requests().empty());
  ::close(lock);
  expect_whole_weights();
}

TEST_F(HubDownloadTest, RunsAtTheSameTimeShareOneDownload) {
  alter_store = [](const Request&, Reply&) { std::this_thread::sleep_for(200ms); };
  std::vector<std::future<Path>> runs(3);
  for (auto& run : runs) run = std::async(std::launch::async, [] { return fetch(); });
  for (auto& run : runs) EXPECT_TRUE(content_of(run.get() / "model.safetensors") == files.at("model.safetensors"));
  EXPECT_EQ(store.take_requests().size(), 1);
}

}  // namespace
}  // namespace headwise
