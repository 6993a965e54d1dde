#include <cmath>
#include <cstring>

#include "core/model/config.h"
#include "kernels/elementwise.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

using Tensors = std::map<std::string, SafeTensor>;

class Folder : public testing::Test {
 protected:
  bool gives_gpt2s_logits(const ModelCopy& copy) {
    const ReferenceLogits reference("gpt2");
    return is_close(reference.of(FolderWeights(copy.path()), {*device, NumberType::f32, parking}), reference.expected,
                    1e-4);
  }
  static testing::AssertionResult is_refused(const ModelCopy& copy, std::string_view words) {
    return fails_with(words, [&] { const SourceModel model(locate_model(copy.path(), ModelFiles::weights, {})); });
  }

  std::unique_ptr<Device> device = make_cpu_device(1);
  Parking parking{1 << 30, {}};
};

TEST_F(Folder, ReadsF32WithoutThePrefixAndIgnoresSpareTensors) {
  const ModelCopy copy("gpt2");
  std::vector<std::vector<std::byte>> widened;
  copy.edit_tensors([&](Tensors& tensors) {
    Tensors renamed;
    for (const auto& [name, tensor] : tensors) {
      widened.push_back(copied(Tensor::upload(*device, tensor.data, 1, NumberType::f16)).download_bytes());
      renamed[name.substr(std::strlen("transformer."))] = {"F32", tensor.shape, widened.back()};
    }
    // Its three bytes also leave the tensors after it unaligned.
    renamed["h.0.attn.bias"] = {"BOOL", {3}, std::span(widened[0]).first(3)};
    tensors = renamed;
  });
  EXPECT_TRUE(gives_gpt2s_logits(copy));
}

TEST_F(Folder, TakesATiedTableUnderEitherNameOrBoth) {
  const ModelCopy copy("gpt2");
  copy.edit_tensors([](Tensors& tensors) { tensors["lm_head.weight"] = tensors.at("transformer.wte.weight"); });
  EXPECT_TRUE(FolderWeights(copy.path()).architecture().tied);
  copy.edit_tensors([](Tensors& tensors) { tensors.erase("transformer.wte.weight"); });
  EXPECT_TRUE(gives_gpt2s_logits(copy));
}

TEST_F(Folder, KeepsTwoTablesThatDiffer) {
  const ModelCopy copy("llama");
  copy.set("tie_word_embeddings", true);
  const FolderWeights weights(copy.path());
  EXPECT_FALSE(weights.architecture().tied);
  EXPECT_EQ(weights.fingerprint({}), FolderWeights(model_fixture("llama")).fingerprint({}));
}

TEST_F(Folder, NamesWhatIsWrongWithTheConfig) {
  const std::vector<std::tuple<std::string, Json, std::string>> faults{
      {"model_type", "mamba", "'mamba', which Headwise does not support"},
      {"hidden_size", 96, "has the shape"},
      {"hidden_size", "wide", "sets hidden_size"},
      {"num_hidden_layers", 3, "is missing"},
      {"num_hidden_layers", 1, "more than the 1 layers"},
      {"num_hidden_layers", 1'000'000'000, "from 1 to 1024"},
      {"num_key_value_heads", 3, "do not divide"},
      {"hidden_act", "relu", "sets hidden_act"},
      {"rope_scaling", {{"type", "yarn"}}, "sets type to \"yarn\""},
      {"quantization_config", {{"bits", 4}}, "already quantized"}};
  for (const auto& [key, value, words] : faults) {
    const ModelCopy copy("llama");
    copy.set(key, value);
    EXPECT_TRUE(is_refused(copy, words)) << key;
  }
}

TEST_F(Folder, NamesWhatIsWrongWithTheFiles) {
  const ModelCopy copy("gpt2");
  const Path weights = copy.path() / "model.safetensors";
  write_file(weights, content_of(weights).substr(0, 100'000));
  EXPECT_TRUE(is_refused(copy, "cut short"));
  write_file(weights, "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_TRUE(is_refused(copy, "git lfs pull"));
  rename(weights, copy.path() / "pytorch_model.bin");
  EXPECT_TRUE(is_refused(copy, "save them as safetensors"));
  write_file(copy.path() / "model.safetensors.index.json", R"({"weight_map": {"a": "../outside"}})");
  EXPECT_TRUE(is_refused(copy, "not in its folder"));
  remove(copy.path() / "config.json");
  EXPECT_TRUE(is_refused(copy, "has no config.json"));
}

TEST_F(Folder, NamesAWeightThatIsNotFinite) {
  const ModelCopy copy("gpt2");
  const std::vector<float> broken(64, std::nanf(""));
  copy.edit_tensors([&](Tensors& tensors) {
    tensors["transformer.h.1.ln_2.bias"] = {"F32", {64}, std::as_bytes(std::span(broken))};
  });
  EXPECT_TRUE(fails_with("1.mlp_norm.bias", [&] { check_finite(FolderWeights(copy.path()), *device, {}); }));
}

TEST(Config, ReadsOldAndNewSpellingsOfRopeAlike) {
  const auto frequencies = [](const char* settings) {
    Json json = Json::parse(settings);
    json["model_type"] = "llama";
    return read_architecture(Config(json, "config")).layers[0].rope.frequencies();
  };
  const std::vector<float> old = frequencies(R"({"rope_theta": 5e5, "rope_scaling": {"type": "linear", "factor": 2}})");
  EXPECT_EQ(old, frequencies(R"({"rope_parameters": {"rope_type": "linear", "factor": 2, "rope_theta": 5e5}})"));
  EXPECT_FLOAT_EQ(old[32], 0.5 / std::sqrt(5e5));
}

TEST(Config, AnyValueGivesAModelOrAMessage) {
  const std::vector<Json> values{nullptr, -1, 0, 1, 3, 1.5, 1e300, true, "x", Json::array(), Json::object(), 1 << 20};
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Json json = read_json(model_fixture(tiny_models[trial % 2]) / "config.json");
    for (int change = 0; change < 2; ++change) {
      *std::next(json.begin(), random() % json.size()) = values[random() % values.size()];
    }
    try {
      EXPECT_GT(read_architecture(Config(json, "the config")).shape({Part::query, 0}).size(), 0);
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("the config")) << error.what();
    }
  }
}

}  // namespace
}  // namespace headwise
