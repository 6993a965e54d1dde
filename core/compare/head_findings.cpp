#include "core/compare/head_findings.h"

#include <Eigen/QR>

#include <cmath>

namespace headwise {
namespace {

// The variance that a least-squares fit leaves, for each degree of freedom. NaN if too few are left to tell.
double residual_variance(const Eigen::MatrixXd& inputs, const Eigen::VectorXd& outputs, Eigen::Index& rank) {
  constexpr Eigen::Index kLeastFreedom = 8;
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> fit(inputs);
  rank = fit.rank();
  const Eigen::Index freedom = inputs.rows() - rank;
  return freedom < kLeastFreedom ? NAN
                                 : (fit.householderQ().transpose() * outputs).tail(freedom).squaredNorm() / freedom;
}

// With a few heads to each layer, depth is known as each layer's own mean. With fewer, it is a cubic.
double share_explained(const HeadSample& heads, int layers) {
  const auto count = static_cast<Eigen::Index>(heads.size());
  const bool by_layer = count >= 4 * layers;
  const Eigen::Index depth_terms = by_layer ? layers : 4;
  Eigen::MatrixXd inputs = Eigen::MatrixXd::Zero(count, depth_terms + std::ssize(kRoles));
  Eigen::VectorXd effects(count);
  for (Eigen::Index row = 0; row < count; ++row) {
    const HeadProfile& head = *heads[row];
    for (Eigen::Index term = 0; term < depth_terms; ++term) {
      inputs(row, term) =
          by_layer ? static_cast<double>(term == head.layer) : std::pow(2.0 * head.layer / layers - 1, term);
    }
    inputs(row, depth_terms + static_cast<Eigen::Index>(head.role)) = 1;
    effects[row] = std::log(std::max(*head.measured_kl, 1e-9));
  }
  Eigen::Index depth_rank = 0;
  Eigen::Index full_rank = 0;
  const double after_depth = residual_variance(inputs.leftCols(depth_terms), effects, depth_rank);
  const double after_role = residual_variance(inputs, effects, full_rank);
  return full_rank > depth_rank ? 1 - after_role / after_depth : NAN;
}

}  // namespace

HeadSample measured_heads(std::span<const HeadProfile> heads) {
  HeadSample sample;
  for (const HeadProfile& head : heads) {
    if (head.measured_kl) sample.push_back(&head);
  }
  return sample;
}

Estimate over_heads(const HeadSample& heads, const std::function<double(const HeadSample&)>& statistic) {
  return bootstrap(heads.size(), [&](const std::vector<size_t>& indices) {
    HeadSample sample(indices.size());
    std::ranges::transform(indices, sample.begin(), [&](size_t index) { return heads[index]; });
    return statistic(sample);
  });
}

FragilityRanking rank_fragility(const HeadSample& heads) {
  const auto ranking_by = [&](Fragility HeadProfile::* score) {
    return over_heads(heads, [&](const HeadSample& sample) {
      std::vector<double> scores;
      std::vector<double> effects;
      for (const HeadProfile* head : sample) {
        scores.push_back((head->*score)[kMeasuredIndex]);
        effects.push_back(*head->measured_kl);
      }
      return rank_correlation(scores, effects);
    });
  };
  return {std::ssize(heads), ranking_by(&HeadProfile::predicted_kl), ranking_by(&HeadProfile::qfs)};
}

std::optional<RolePrediction> predict_by_role(std::span<const HeadProfile> heads) {
  constexpr int kShuffles = 999;
  const int layers = heads.back().layer + 1;
  const HeadSample measured = measured_heads(heads);
  if (measured.empty() || std::isnan(share_explained(measured, layers))) return std::nullopt;
  Estimate share = over_heads(measured, [&](const HeadSample& sample) { return share_explained(sample, layers); });
  // A resample repeats heads, which any added freedom fits too well. So the interval is centred on the estimate.
  const double half_width = (share.high - share.low) / 2;
  share = {share.value, share.value - half_width, std::min(share.value + half_width, 1.0)};
  std::mt19937 random(0);
  int as_good = 1;
  for (int shuffle = 0; shuffle < kShuffles; ++shuffle) {
    const std::vector<HeadProfile> shuffled = with_shuffled_roles({heads.begin(), heads.end()}, random);
    as_good += share_explained(measured_heads(shuffled), layers) < share.value ? 0 : 1;
  }
  return RolePrediction{share, as_good / (kShuffles + 1.0)};
}

}  // namespace headwise
