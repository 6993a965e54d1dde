#include "kernels/attention.h"

#include <cmath>

#include "kernels/distributions.h"
#include "kernels/elementwise.h"
#include "tests/support/devices.h"

namespace headwise {
namespace {

// Longer than a tile, and no multiple of the lanes.
constexpr HeadLayout kLayout{.length = 141, .key_heads = 3, .members = 2};
constexpr int64_t kSize = 12;

class Attention : public DeviceTest {
 protected:
  Heads random_heads(NumberType type) {
    const int64_t key_rows = kLayout.length * kLayout.key_heads;
    return {normal(key_rows * kLayout.members, kSize, type), normal(key_rows, kSize, type),
            normal(key_rows, kSize, type), kLayout, 0.4F};
  }
};
ON_EVERY_DEVICE(Attention);

int64_t first_key(int64_t query_row) { return query_row / kLayout.members - kLayout.position(query_row); }

Values probabilities_of(const Heads& heads) {
  const Values queries(heads.queries), keys(heads.keys);
  Values result(queries.rows, kLayout.length);
  for (int64_t row = 0; row < queries.rows; ++row) {
    double total = 0;
    for (int64_t key = 0; key <= kLayout.position(row); ++key) {
      double score = 0;
      for (int64_t i = 0; i < kSize; ++i) score += queries(row, i) * keys(first_key(row) + key, i);
      total += result(row, key) = std::exp(score * heads.score_scale);
    }
    for (int64_t key = 0; key < kLayout.length; ++key) result(row, key) /= total;
  }
  return result;
}

TEST_P(Attention, SplittingTurnsPairsAndJoiningUndoesIt) {
  const std::vector<float> frequencies{1, 0.3F, 0.01F, 0.002F};
  const Tensor rotation = rotation_table(device(), frequencies, kLayout.length);
  const Tensor joined = normal(2 * kLayout.length, kLayout.heads() * kSize);
  const Tensor split = split_heads(joined, kLayout, rotation);
  const Values before(joined), after(split);
  const int64_t token = kLayout.length + 9;
  const int64_t row = kLayout.row(token, 2, 1);
  ASSERT_EQ(kLayout.head(row), 5);
  ASSERT_EQ(kLayout.position(row), 9);
  const auto element = [&](int64_t i) { return before(token, 5 * kSize + i); };
  EXPECT_NEAR(after(row, 1), element(1) * std::cos(2.7) - element(5) * std::sin(2.7), 1e-5);
  EXPECT_NEAR(after(row, 5), element(5) * std::cos(2.7) + element(1) * std::sin(2.7), 1e-5);
  EXPECT_EQ(after(row, 10), element(10));

  for (const NumberType type : types()) {
    const Tensor again(device(), joined.rows(), joined.columns(), type);
    join_heads(split, again, kLayout, rotation);
    EXPECT_TRUE(is_close(Values(again), before, tolerance_of(type)));
  }
}

TEST_P(Attention, MatchesItsDefinition) {
  for (const NumberType type : types()) {
    const Heads heads = random_heads(type);
    const Values weights = probabilities_of(heads), values(heads.values);
    Values expected(weights.rows, kSize);
    for (int64_t row = 0; row < weights.rows; ++row) {
      for (int64_t key = 0; key <= kLayout.position(row); ++key) {
        for (int64_t i = 0; i < kSize; ++i) expected(row, i) += weights(row, key) * values(first_key(row) + key, i);
      }
    }
    EXPECT_TRUE(is_close(Values(attend(heads)), expected, tolerance_of(type)));
  }
}

TEST_P(Attention, GradientsMatchFiniteDifferences) {
  const Heads heads = random_heads(NumberType::f32);
  const Tensor incoming = normal(heads.queries.rows(), kSize);
  const Heads gradients = attention_gradients(heads, incoming);
  for (const auto member : {&Heads::queries, &Heads::keys, &Heads::values}) {
    const auto loss = [&](const Tensor& moved) {
      Heads changed = heads;
      changed.*member = moved;
      return dot(Values(attend(changed)), Values(incoming));
    };
    const Tensor direction = normal((heads.*member).rows(), kSize);
    EXPECT_NEAR(dot(Values(gradients.*member), Values(direction)), slope(loss, heads.*member, direction, 0.005), 0.03);
  }

  const NumberType type = types().back();
  const Heads coarse = attention_gradients({converted(heads.queries, type), converted(heads.keys, type),
                                            converted(heads.values, type), kLayout, heads.score_scale},
                                           converted(incoming, type));
  for (const auto member : {&Heads::queries, &Heads::keys, &Heads::values}) {
    EXPECT_TRUE(is_close(Values(coarse.*member), Values(gradients.*member), tolerance_of(type)));
  }
}

TEST_P(Attention, DescribesAndComparesEachQuery) {
  const Heads heads = random_heads(NumberType::f32);
  const Heads others = random_heads(NumberType::f32);
  const Values p = probabilities_of(heads), q = probabilities_of(others);
  const Tensor scores = attention_scores(heads), other_scores = attention_scores(others);
  const std::vector<Comparison> compared = compare_attention(scores, other_scores, heads);
  describe_attention(other_scores, others, {});
  const auto described =
      describe_attention(scores, heads, {.match_offset = 7, .far_distance = 20, .earlier = other_scores});

  for (int64_t row = 0; row < p.rows; row += 17) {
    const int64_t position = kLayout.position(row);
    const double rest = 1 - p(row, 0);
    double kl = p(row, 0) * std::log(p(row, 0) / q(row, 0));
    double entropy = 0, distance = 0, far = 0, shared = 0, p_length = 0, q_length = 0;
    int64_t peak = 1;
    for (int64_t key = 1; key <= position; ++key) {
      kl += p(row, key) * std::log(p(row, key) / q(row, key));
      entropy -= p(row, key) / rest * std::log(p(row, key) / rest);
      distance += p(row, key) / rest * (position - key);
      far += position - key > 20 ? p(row, key) : 0;
      shared += p(row, key) * q(row, key);
      p_length = std::hypot(p_length, p(row, key));
      q_length = std::hypot(q_length, q(row, key));
      if (p(row, key) > p(row, peak)) peak = key;
    }
    const AttentionRow& found = described[row];
    EXPECT_NEAR(compared[row].kl, kl, 1e-4);
    EXPECT_NEAR(found.on_first, p(row, 0), 1e-5);
    if (position < 8) continue;
    EXPECT_NEAR(found.at_offset[1], p(row, position - 1), 1e-5);
    EXPECT_NEAR(found.on_match, p(row, position - 7), 1e-5);
    EXPECT_NEAR(found.far, far, 1e-5);
    EXPECT_NEAR(found.rest_entropy, entropy, 1e-4);
    EXPECT_NEAR(found.rest_distance, distance, 1e-3);
    EXPECT_NEAR(found.rest_similarity, shared / p_length / q_length, 1e-5);
    EXPECT_EQ(found.rest_peak, peak);
  }
}

}  // namespace
}  // namespace headwise
