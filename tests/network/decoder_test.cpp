#include "core/network/decoder.h"

#include "core/network/sampling.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

class Decoding : public DeviceTest {};
ON_EVERY_DEVICE(Decoding);

TEST_P(Decoding, PiecesOfAnySizeGiveTransformersLogits) {
  for (const std::string& name : tiny_models) {
    const SourceModel model = open_fixture(name);
    const ReferenceLogits reference(name);
    const std::span<const Token> tokens = reference.window.tokens;
    Decoder decoder(model.weights, std::ssize(tokens), compute());
    for (const size_t step : {1, 7, 70}) {
      decoder.restart();
      for (size_t first = 0; first < tokens.size(); first += step) {
        const size_t count = std::min(step, tokens.size() - first);
        const std::vector<float> logits = decoder.read(tokens.subspan(first, count));
        for (int64_t word = 0; word < std::ssize(reference.words); ++word) {
          ASSERT_NEAR(logits[reference.words[word]], reference.expected(first + count - 1, word), 1e-3)
              << name << " " << first;
        }
      }
    }
  }
}

std::array<double, 4> frequencies(const SamplingOptions& options) {
  constexpr int kDraws = 8000;
  const std::array logits{std::log(0.1F), std::log(0.4F), std::log(0.2F), std::log(0.3F)};
  Sampler sampler(options);
  std::array<double, 4> shares{};
  for (int draw = 0; draw < kDraws; ++draw) shares.at(sampler.draw(logits)) += 1.0 / kDraws;
  return shares;
}

TEST(Sampling, FollowsTheTemperatureAndKeepsOnlyTheTop) {
  const auto expect_shares = [](const SamplingOptions& options, const std::array<double, 4>& expected) {
    const std::array<double, 4> actual = frequencies(options);
    for (size_t token = 0; token < 4; ++token)
      EXPECT_NEAR(actual[token], expected[token], expected[token] > 0 ? 0.02 : 0);
  };
  expect_shares({1, 0, 1}, {0.1, 0.4, 0.2, 0.3});
  expect_shares({0.5, 0, 1}, {1.0 / 30, 16.0 / 30, 4.0 / 30, 9.0 / 30});
  expect_shares({1, 2, 1}, {0, 4.0 / 7, 0, 3.0 / 7});
  expect_shares({1, 0, 0.75}, {0, 4.0 / 9, 2.0 / 9, 3.0 / 9});
  expect_shares({0, 0, 1}, {0, 1, 0, 0});
  EXPECT_EQ(frequencies({.seed = 1}), frequencies({.seed = 1}));
  EXPECT_NE(frequencies({.seed = 1}), frequencies({.seed = 2}));
}

}  // namespace
}  // namespace headwise
