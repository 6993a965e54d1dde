#include "core/profile/role_classifier.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

#include "core/base/resources.h"

namespace headwise {
namespace {

struct Input {
  const char* name;
  double (*of)(const HeadFeatures&);
};

// Each runs from about 0 to 1, so that one penalty suits them all. A residual head is either idle or uniform, and no
// one line divides both from the rest, so each of those extremes has an input of its own.
constexpr auto kInputs = std::to_array<Input>({
    {"constant", [](const HeadFeatures&) { return 1.0; }},
    {"fixed_offset_share", [](const HeadFeatures& f) { return f.fixed_offset / std::max(1 - f.first_token, 0.05); }},
    {"position_correlation", [](const HeadFeatures& f) { return f.position_correlation; }},
    {"induction", [](const HeadFeatures& f) { return f.induction; }},
    {"needle", [](const HeadFeatures& f) { return f.needle; }},
    {"first_token", [](const HeadFeatures& f) { return f.first_token; }},
    {"idleness", [](const HeadFeatures& f) { return std::max(f.first_token - 0.6, 0.0) / 0.4; }},
    {"entropy", [](const HeadFeatures& f) { return f.entropy; }},
    {"uniformity", [](const HeadFeatures& f) { return std::max(f.entropy - 0.9, 0.0) / 0.1; }},
    {"variation", [](const HeadFeatures& f) { return f.variation; }},
    {"log_distance", [](const HeadFeatures& f) { return std::log1p(f.distance) / std::log(kLocalReach); }},
    {"far", [](const HeadFeatures& f) { return f.far; }},
    {"output_share", [](const HeadFeatures& f) { return std::min(f.output_share / 2, 1.0); }},
});

constexpr auto kRoleCount = static_cast<Eigen::Index>(kRoles.size());
constexpr auto kInputCount = static_cast<Eigen::Index>(kInputs.size());

Eigen::VectorXd inputs_of(const HeadFeatures& features) {
  Eigen::VectorXd inputs(kInputCount);
  std::ranges::transform(kInputs, inputs.begin(), [&](const Input& input) { return input.of(features); });
  return inputs;
}

}  // namespace

RoleClassifier RoleClassifier::bundled() {
  const Json json = Json::parse(resources().at("roles.json")).at("weights");
  RoleClassifier classifier;
  for (const Input& input : kInputs) classifier.weights_.push_back(json.value(input.name, RoleProbabilities()));
  return classifier;
}

// Newton's method, on the mean cross-entropy plus a penalty on the weights' squares.
RoleClassifier RoleClassifier::fit(std::span<const RoleExample> examples) {
  constexpr double kPenalty = 1e-4;
  constexpr int kSteps = 40;
  constexpr Eigen::Index kSize = kInputCount * kRoleCount;
  RoleProbabilities counts{};
  for (const RoleExample& example : examples) ++counts[static_cast<size_t>(example.role)];
  RoleClassifier classifier;
  classifier.weights_.resize(kInputCount);
  Eigen::Map<Eigen::VectorXd> weights(classifier.weights_.front().data(), kSize);

  for (int step = 0; step < kSteps; ++step) {
    Eigen::VectorXd gradient = kPenalty * weights;
    Eigen::MatrixXd curvature = kPenalty * Eigen::MatrixXd::Identity(kSize, kSize);
    for (const RoleExample& example : examples) {
      const auto role = static_cast<Eigen::Index>(example.role);
      const double share = 1 / (counts[role] * kRoleCount);
      const Eigen::VectorXd x = inputs_of(example.features);
      const Eigen::VectorXd p = Eigen::VectorXd::Map(classifier.probabilities(example.features).data(), kRoleCount);
      const Eigen::MatrixXd spread = Eigen::MatrixXd(p.asDiagonal()) - p * p.transpose();
      for (Eigen::Index i = 0; i < kInputCount; ++i) {
        gradient.segment(i * kRoleCount, kRoleCount) += share * x[i] * (p - Eigen::VectorXd::Unit(kRoleCount, role));
        for (Eigen::Index j = 0; j < kInputCount; ++j) {
          curvature.block(i * kRoleCount, j * kRoleCount, kRoleCount, kRoleCount) += share * x[i] * x[j] * spread;
        }
      }
    }
    // Half steps, since whole ones can overshoot where the roles are well apart.
    weights -= curvature.llt().solve(gradient) / 2;
  }
  return classifier;
}

RoleProbabilities RoleClassifier::probabilities(const HeadFeatures& features) const {
  const Eigen::VectorXd scores =
      Eigen::MatrixXd::Map(weights_.front().data(), kRoleCount, kInputCount) * inputs_of(features);
  const Eigen::VectorXd odds = (scores.array() - scores.maxCoeff()).exp();
  RoleProbabilities probabilities{};
  Eigen::VectorXd::Map(probabilities.data(), kRoleCount) = odds / odds.sum();
  return probabilities;
}

Json RoleClassifier::to_json() const {
  Json json;
  for (const Role role : kRoles) json["roles"].push_back(name_of(role));
  for (size_t i = 0; i < kInputs.size(); ++i) {
    for (const double weight : weights_[i])
      json["weights"][kInputs[i].name].push_back(std::round(weight * 1000) / 1000);
  }
  return json;
}

}  // namespace headwise
