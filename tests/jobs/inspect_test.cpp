#include "core/jobs/inspect.h"

#include "core/jobs/profile.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

Profile outline_of_llama_3_1_8b() {
  const TemporaryFolder folder;
  write_file(folder / "config.json", R"({"model_type": "llama", "vocab_size": 128256, "hidden_size": 4096,
      "intermediate_size": 14336, "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8})");
  return outline_model(folder / "config.json", {});
}

TEST(Inspect, CountsPlainRoundingOfAnEightBillionModel) {
  struct Row {
    int64_t bytes;
    int64_t bytes_per_token;
    std::map<std::string, double> ceilings;
  };
  const std::vector<Row> table{
      {16'060'522'496, 15'009'857'536, {{"H100 SXM", 223.2}, {"A100 SXM", 135.8}, {"H200", 319.8}}},
      {9'190'252'544, 8'139'587'584, {{"H100 SXM", 411.6}, {"A100 SXM", 250.5}, {"H200", 589.7}}},
      {5'700'591'616, 4'649'926'656, {{"H100 SXM", 720.4}, {"A100 SXM", 438.5}, {"H200", 1032.3}}},
      {4'828'176'384, 3'777'511'424, {{"H100 SXM", 886.8}, {"A100 SXM", 539.8}, {"H200", 1270.7}}}};
  const Architecture model = outline_of_llama_3_1_8b().architecture;
  EXPECT_EQ(model.parameters(), 8'030'261'248);
  const std::vector<SizeEstimate> sizes = plain_sizes(model, std::nullopt, std::nullopt, 0);
  ASSERT_EQ(sizes.size(), table.size());
  for (size_t row = 0; row < table.size(); ++row) {
    EXPECT_EQ(sizes[row].bytes, table[row].bytes);
    EXPECT_EQ(sizes[row].bytes_per_token, table[row].bytes_per_token);
    for (const auto& [device, speed] : table[row].ceilings) {
      const auto ceiling = std::ranges::find(sizes[row].ceilings, device, &Ceiling::device);
      ASSERT_NE(ceiling, sizes[row].ceilings.end());
      EXPECT_NEAR(ceiling->tokens_per_second, speed, 0.05);
    }
  }
  EXPECT_EQ(plain_sizes(model, 4, std::nullopt, 8192)[0].bytes_per_token, table[2].bytes_per_token + (1 << 30));
}

TEST(Inspect, NeedsNoTokenizerThatItCanRead) {
  const ModelCopy copy("llama");
  copy.set("model", {{"type", "Unigram"}}, "tokenizer.json");
  const Profile outline = outline_model(copy.path(), {});
  EXPECT_EQ(outline.architecture.width, 64);
  EXPECT_EQ(outline.gguf_header_bytes, 0);
}

TEST(Inspect, AnImpossibleTargetNamesOneThatWorks) {
  const Planner planner(outline_of_llama_3_1_8b());
  const int64_t least = planner.smallest().bytes;
  EXPECT_TRUE(fails_with(std::to_string(least), [&] { planner.plan({Target::Kind::bytes, least - 1.0}); }));
  EXPECT_EQ(planner.plan({Target::Kind::bytes, static_cast<double>(least)}).bytes, least);
  EXPECT_EQ(planner.plan({Target::Kind::bits, planner.smallest().bits}).bytes, least);
}

TEST(Inspect, ASavedProfileOpensWholeAndPlansWithoutItsWeights) {
  const TemporaryFolder folder;
  Machine machine({.threads = 2, .cache_folder = folder / "cache"});
  const Profile measured = profile_model({.model = ModelCopy("llama").path(),
                                          .options = {.calibration_tokens = 1024},
                                          .output = folder / "saved.hwprofile",
                                          .heads_csv = folder / "heads.csv"},
                                         machine, {});
  const Profile opened = outline_model(folder / "saved.hwprofile", {});
  EXPECT_EQ(to_json(opened), to_json(measured));
  EXPECT_EQ(opened.costs.basis, measured.costs.basis);
  EXPECT_EQ(opened.costs.unit_curves, measured.costs.unit_curves);
  EXPECT_EQ(opened.gguf_header_bytes, outline_model(model_fixture("llama"), {}).gguf_header_bytes);
  EXPECT_EQ(std::ranges::count(content_of(folder / "heads.csv"), '\n'), 1 + 2 * 4);

  const Planner planner(opened);
  Plan smaller = planner.smallest();
  for (int step = 1; step <= 20; ++step) {
    const double bits = planner.smallest().bits + step / 4.0;
    const Plan larger = planner.plan({Target::Kind::bits, bits});
    EXPECT_LE(larger.bits, bits);
    EXPECT_LT(larger.predicted_kl.value(), smaller.predicted_kl.value());
    smaller = larger;
  }
}

}  // namespace
}  // namespace headwise
