#include "core/formats/gguf.h"
#include "core/formats/record.h"
#include "core/grids/format.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

const RecordKind kind{"headwise-test", 3};

Record random_record(std::mt19937& random) {
  Record record{.facts = {{"text", "a \"quoted\"\nline"}, {"number", random()}}};
  for (uint32_t count = 1 + random() % 4; count > 0; --count) {
    std::vector<float>& values = record.arrays["array " + std::to_string(random())];
    for (uint32_t size = random() % 9; size > 0; --size) values.push_back(static_cast<float>(random()) / 7);
  }
  return record;
}

void save(const Record& record, const Path& path) {
  AtomicFile file(path);
  write_record(record, kind, file);
  file.commit();
}

// A changed byte, or a cut.
std::string damaged(std::string bytes, std::mt19937& random) {
  const size_t at = random() % bytes.size();
  if (random() % 4 == 0) return bytes.substr(0, at);
  bytes[at] = static_cast<char>(bytes[at] ^ (1 + random() % 255));
  return bytes;
}

TEST(Record, ComesBackWholeOrIsRefused) {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Record record = random_record(random);
    const auto expect_whole = [&] {
      const Record read = read_record(folder / "record", kind);
      EXPECT_EQ(read.facts, record.facts);
      EXPECT_EQ(read.arrays, record.arrays);
    };
    save(record, folder / "record");
    expect_whole();
    write_file(folder / "record", damaged(content_of(folder / "record"), random));
    refused += fails_with("", expect_whole) ? 1 : 0;
  }
  EXPECT_GT(refused, 190);
}

TEST(Record, NamesAnotherKindOrVersion) {
  const TemporaryFolder folder;
  save({}, folder / "record");
  EXPECT_TRUE(fails_with("version 3", [&] { read_record(folder / "record", {kind.name, 2}); }));
  EXPECT_TRUE(fails_with("is not a headwise-other", [&] { read_record(folder / "record", {"headwise-other", 3}); }));
}

TEST(Safetensors, RefusesSizesThatOverflow) {
  const TemporaryFolder folder;
  AtomicFile file(folder / "file");
  write_safetensors({.tensors = {{"huge", {"F32", {int64_t{1} << 32, int64_t{1} << 30}, {}}}}}, file);
  EXPECT_TRUE(fails_with("does not fit its shape", [&] { const SafetensorsFile read(file.draft()); }));
}

TEST(Gguf, KeepsEveryKindOfValueAndRefusesACutFile) {
  GgufMetadata metadata;
  metadata.set("count", uint32_t{7});
  metadata.set("real", 0.5F);
  metadata.set("flag", true);
  metadata.set("text", std::string("é"));
  metadata.set("integers", std::vector<int32_t>{-1, 2});
  metadata.set("reals", std::vector<float>{1.5F});
  metadata.set("texts", std::vector<std::string>{"a", ""});
  const GgufTensor tensor{.name = "weight", .type = format_named("Q8_0").ggml_type, .rows = 3, .columns = 64};
  const TemporaryFolder folder;
  AtomicFile file(folder / "file.gguf");
  file.append(gguf_header(metadata, {tensor}));
  file.append(std::string(tensor.bytes() - 1, 'x'));
  EXPECT_TRUE(fails_with("cut short", [&] { const GgufReader cut(file.draft()); }));

  file.append("y");
  const GgufReader reader(file.draft());
  EXPECT_TRUE(reader.metadata().values() == metadata.values());
  EXPECT_EQ(reader.data(reader.tensors().at("weight")).back(), std::byte{'y'});
  EXPECT_TRUE(fails_with("unexpected type", [&] { reader.metadata().get<float>("count"); }));
}

}  // namespace
}  // namespace headwise
