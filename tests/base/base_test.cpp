#include <algorithm>

#include "core/base/byte_size.h"
#include "core/base/cache.h"
#include "core/base/statistics.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

int64_t entries_in(const Path& folder) { return std::ranges::distance(std::filesystem::directory_iterator(folder)); }

TEST(ByteSize, ReadsDecimalAndBinaryUnits) {
  EXPECT_EQ(parse_byte_size("90897696"), 90'897'696);
  EXPECT_EQ(parse_byte_size("91MB"), 91'000'000);
  EXPECT_EQ(parse_byte_size("4.1 gb"), 4'100'000'000);
  EXPECT_EQ(parse_byte_size("1.5GiB"), 1'610'612'736);
  for (const char* text : {"", "MB", "91M", "4,5GB", "-1", "0", "nan", "inf", "1e30", "91MBs"}) {
    EXPECT_TRUE(fails_with("is not a size", [&] { parse_byte_size(text); })) << text;
  }
}

TEST(AtomicFile, ReplacesTheOldFileOnlyOnCommit) {
  const TemporaryFolder folder;
  write_file(folder / "model", "old");
  {
    AtomicFile abandoned(folder / "model");
    abandoned.append("half");
    EXPECT_EQ(content_of(abandoned.draft()), "half");
  }
  EXPECT_EQ(content_of(folder / "model"), "old");
  EXPECT_EQ(entries_in(folder.path()), 1);

  permissions(folder / "model", std::filesystem::perms::owner_read);
  AtomicFile file(folder / "model");
  file.reserve(1 << 20);
  file.append("new");
  file.commit();
  EXPECT_EQ(content_of(folder / "model"), "new");
  EXPECT_EQ(status(folder / "model").permissions(), std::filesystem::perms::owner_read);
  EXPECT_EQ(entries_in(folder.path()), 1);
}

TEST(AtomicFile, WritesThroughALink) {
  const TemporaryFolder folder;
  write_file(folder / "real", "old");
  create_symlink(folder / "real", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(is_symlink(folder / "link"));
  EXPECT_EQ(content_of(folder / "real"), "new");
}

TEST(AtomicFile, RefusesAHopelessDestinationAtOnce) {
  const TemporaryFolder folder;
  for (const Path& path : {folder / "absent/file", folder.path(), folder / std::string(300, 'x'), Path()}) {
    EXPECT_TRUE(fails_with("cannot write", [&] { const AtomicFile file(path); })) << path;
  }
}

TEST(Json, RefusesDeepNestingButNotBracketsInStrings) {
  EXPECT_TRUE(fails_with("past the limit", [] { parse_json(std::string(100'000, '['), "x"); }));
  EXPECT_EQ(parse_json("\"\\\"" + std::string(100, '[') + '"', "x").get<std::string>().size(), 101);
  EXPECT_EQ(parse_json("\xEF\xBB\xBF{\"a\":\r\n1}", "x").at("a"), 1);
}

TEST(Cache, IsNeverAReasonToFail) {
  const TemporaryFolder folder;
  write_file(folder / "not-a-folder", "");
  const auto write = [](AtomicFile& file) { file.append("kept"); };
  const CacheEntry blocked(folder / "not-a-folder", "key");
  blocked.store("part", write);
  EXPECT_FALSE(blocked.load("part", content_of));

  CacheEntry(folder.path(), "key").store("part", write);
  EXPECT_EQ(CacheEntry(folder.path(), "key").load("part", content_of), "kept");
  EXPECT_FALSE(CacheEntry(folder.path(), "other key").load("part", content_of));
}

TEST(Stage, ReportsTimeLeftAndStops) {
  const std::stop_source source;
  std::vector<ProgressUpdate> updates;
  Stage stage({[&](const ProgressUpdate& update) { updates.push_back(update); }, source.get_token()}, "Work", 4);
  stage.advance();
  ASSERT_EQ(updates.size(), 2);
  EXPECT_EQ(updates[1].fraction, 0.25);
  EXPECT_DOUBLE_EQ(updates[1].seconds_left.value(), 3 * updates[1].seconds);
  source.request_stop();
  EXPECT_THROW(stage.advance(), Cancelled);
  EXPECT_EQ(describe({.stage = "Work", .fraction = 0.429, .seconds_left = 250}), "Work: 42%, 4 min 10 s left");
}

TEST(Statistics, RankCorrelationSharesTiedRanks) {
  const std::vector<double> rising{1, 2, 3, 4, 5};
  EXPECT_DOUBLE_EQ(rank_correlation(rising, std::vector<double>{90, 8, 7, 0, -1}), -1);
  EXPECT_NEAR(rank_correlation(rising, std::vector<double>{5, 6, 7, 8, 7}), 0.8207826816681233, 1e-12);
  EXPECT_EQ(rank_correlation(rising, std::vector<double>(5, 1)), 0);
}

}  // namespace
}  // namespace headwise
