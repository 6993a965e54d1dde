#include "core/profile/heads.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/base/statistics.h"
#include "core/round/plain.h"
#include "kernels/distributions.h"
#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

class Mean {
 public:
  void add(double value, double weight = 1) {
    sum_ += value * weight;
    weight_ += weight;
  }
  double value() const { return weight_ > 0 ? sum_ / weight_ : 0; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

struct HeadTally {
  std::array<Mean, kFixedOffsets> at_offset;
  Mean position_correlation, induction, first_token, entropy, variation, distance, far, output_square;
  std::vector<Mean> output;
  std::array<Mean, kFragilityBits.size()> attention_kl;

  HeadProfile finish(int layer, int head) const {
    HeadProfile profile{.layer = layer, .head = head};
    profile.features = {.previous_token = at_offset[1].value(),
                        .fixed_offset = std::ranges::max(at_offset, {}, &Mean::value).value(),
                        .position_correlation = position_correlation.value(),
                        .induction = induction.value(),
                        .first_token = first_token.value(),
                        .entropy = entropy.value(),
                        .variation = variation.value(),
                        .distance = distance.value(),
                        .far = far.value(),
                        .output_size = std::sqrt(output_square.value())};
    profile.role = role_by_rules(profile.features);
    double size = 0;
    for (const Mean& element : output) size = std::hypot(size, element.value());
    for (size_t i = 0; i < profile.qfs.size(); ++i) {
      profile.qfs[i] = size > 0 ? std::max(attention_kl[i].value(), 0.0) / size : 0;
    }
    return profile;
  }
};

class PlainlyRoundedScores : public Weights {
 public:
  PlainlyRoundedScores(const Weights& original, int bits) : original_(original), bits_(bits) {}

  const Architecture& architecture() const override { return original_.architecture(); }
  Tensor load(Device& device, WeightId id) const override {
    Tensor weight = original_.load(device, id);
    if (id.bias || (id.part != Part::query && id.part != Part::key)) return weight;
    return round_to_nearest(converted(weight, NumberType::f32), bits_, plain_group_size(weight.columns())).values;
  }

 private:
  const Weights& original_;
  int bits_;
};

Heads one_window(Heads heads, int64_t window) {
  const int64_t key_rows = heads.layout.length * heads.layout.key_heads;
  heads.queries = heads.queries.slice_rows(window * key_rows * heads.layout.members, key_rows * heads.layout.members);
  heads.keys = heads.keys.slice_rows(window * key_rows, key_rows);
  heads.values = heads.values.slice_rows(window * key_rows, key_rows);
  return heads;
}

// One token, then `period` random ones twice over. The commonest and rarest ids are left out.
Windows repeated_random_tokens(const Windows& text, int64_t vocabulary, int64_t period, uint32_t seed) {
  std::mt19937 random(seed);
  Windows windows{.length = 1 + 2 * period};
  for (int64_t index = 0; index < text.count(); ++index) {
    std::vector<Token> run(period);
    for (Token& token : run) token = static_cast<Token>(vocabulary / 100 + random() % (vocabulary * 2 / 5 + 1));
    windows.append(text.window(index).first(1));
    windows.append(run);
    windows.append(run);
  }
  return windows;
}

class HeadWatcher {
 public:
  HeadWatcher(const Weights& weights, const Compute& compute) : weights_(weights), compute_(compute) {
    for (const LayerShape& layer : weights.architecture().layers) {
      tallies_.emplace_back(layer.heads, HeadTally{.output = std::vector<Mean>(layer.head_size)});
    }
  }

  void watch_text(int layer, int64_t first_token, const Activations& activations) {
    const HeadLayout layout = activations.heads.layout;
    if (first_token == 0) start_layer(layer, layout.length);
    add_outputs(tallies_[layer], activations.attended);
    for (int64_t window = 0; window < activations.input.rows() / layout.length; ++window) {
      const Heads heads = one_window(activations.heads, window);
      const Tensor scores = attention_scores(heads);
      add_fragility(tallies_[layer], heads, scores,
                    activations.attention_input.slice_rows(window * layout.length, layout.length));
      add_pattern(tallies_[layer], layout,
                  describe_attention(scores, heads, {.far_distance = kLocalReach, .earlier = earlier_scores_}));
      earlier_scores_ = scores;
    }
  }

  // In the second copy, the token that followed the current one lies one period less one back.
  void watch_repeats(int layer, const Heads& heads) {
    const int64_t period = heads.layout.length / 2;
    const auto rows = describe_attention(attention_scores(heads), heads, {.match_offset = period - 1});
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      if (heads.layout.position(row) > period)
        tallies_[layer][heads.layout.head(row)].induction.add(rows[row].on_match);
    }
  }

  std::vector<HeadProfile> profiles() const {
    std::vector<HeadProfile> result;
    for (int layer = 0; layer < std::ssize(tallies_); ++layer) {
      for (int head = 0; head < std::ssize(tallies_[layer]); ++head) {
        result.push_back(tallies_[layer][head].finish(layer, head));
      }
    }
    return result;
  }

 private:
  void start_layer(int layer, int64_t length) {
    earlier_scores_ = {};
    rounded_projections_.clear();
    for (const int bits : kFragilityBits) {
      rounded_projections_.emplace_back(PlainlyRoundedScores(weights_, bits), layer, length, compute_);
    }
  }

  static void add_outputs(std::vector<HeadTally>& tallies, const Tensor& attended) {
    const std::vector<float> sums = column_sums(attended).download();
    const std::vector<float> squares = column_squares(attended).download();
    const auto tokens = static_cast<double>(attended.rows());
    const size_t size = sums.size() / tallies.size();
    for (size_t column = 0; column < sums.size(); ++column) {
      tallies[column / size].output[column % size].add(sums[column] / tokens, tokens);
      tallies[column / size].output_square.add(squares[column] / tokens, tokens);
    }
  }

  void add_fragility(std::vector<HeadTally>& tallies, const Heads& heads, const Tensor& scores,
                     const Tensor& input) const {
    for (size_t width = 0; width < rounded_projections_.size(); ++width) {
      const auto rows = compare_attention(scores, attention_scores(rounded_projections_[width](input)), heads);
      for (int64_t row = 0; row < std::ssize(rows); ++row) {
        tallies[heads.layout.head(row)].attention_kl[width].add(rows[row].kl);
      }
    }
  }

  void add_pattern(std::vector<HeadTally>& tallies, HeadLayout layout, const std::vector<AttentionRow>& rows) const {
    // The first few queries have too few keys to choose between.
    const int64_t first = std::clamp<int64_t>(layout.length / 4, 2, 16);
    std::vector<double> positions(std::max<int64_t>(layout.length - first, 0));
    std::iota(positions.begin(), positions.end(), first);
    for (int64_t head = 0; head < layout.heads(); ++head) {
      HeadTally& tally = tallies[head];
      std::vector<double> peaks;
      for (int64_t position = first; position < layout.length; ++position) {
        const AttentionRow& row = rows[layout.row(position, head / layout.members, head % layout.members)];
        const double rest = 1 - row.on_first;
        for (int offset = 0; offset < kFixedOffsets; ++offset) tally.at_offset[offset].add(row.at_offset[offset]);
        tally.first_token.add(row.on_first);
        tally.entropy.add(row.rest_entropy / std::log(position));
        tally.distance.add(row.rest_distance, rest);
        if (position > kLocalReach && rest > 0) tally.far.add(row.far / rest, rest);
        if (earlier_scores_) tally.variation.add(1 - row.rest_similarity);
        peaks.push_back(row.rest_peak);
      }
      tally.position_correlation.add(rank_correlation(positions, peaks));
    }
  }

  const Weights& weights_;
  const Compute& compute_;
  std::vector<std::vector<HeadTally>> tallies_;
  std::vector<HeadProjection> rounded_projections_;
  Tensor earlier_scores_;
};

}  // namespace

std::vector<HeadProfile> profile_heads(const Weights& weights, const Windows& windows, uint32_t seed,
                                       const Compute& compute, const Progress& progress) {
  const Architecture& model = weights.architecture();
  const int64_t period = std::min<int64_t>(64, (windows.length - 1) / 2);
  const Windows repeats = repeated_random_tokens(windows, model.vocabulary, period, seed);
  Stage stage(progress, "Watching the heads", blocks_work(model) * (windows.size() + repeats.size()));
  HeadWatcher watcher(weights, compute);
  forward(weights, windows, compute, stage, std::bind_front(&HeadWatcher::watch_text, &watcher));
  forward(weights, repeats, compute, stage,
          [&](int layer, int64_t, const Activations& activations) { watcher.watch_repeats(layer, activations.heads); });
  stage.finish();
  return watcher.profiles();
}

}  // namespace headwise
