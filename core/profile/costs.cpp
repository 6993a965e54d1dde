#include "core/profile/costs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/statistics.h"
#include "core/grids/format.h"
#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

// Widens the columns whose errors cost most for their size, so that they get a finer share of their group's grid.
std::vector<float> balancing_factors(CostModel& costs, const BalancePoint& point, int layer, Device& device) {
  constexpr float kDamping = 0.03F;
  constexpr float kExponent = 1.F / 8;
  constexpr float kLargestFactor = 8;
  const Architecture& model = costs.weights().architecture();
  const int64_t width = model.shape({point.readers.front(), layer}).columns;

  const Tensor spreads = Tensor::zeros(device, 1, width);
  Hessian mixture{Tensor::zeros(device, width, width), std::vector<float>(width)};
  for (const Part part : point.readers) {
    const WeightId reader{part, layer};
    const Tensor energy = column_squares(converted(costs.weights().load(device, reader), NumberType::f32),
                                         Tensor::upload(device, costs.row_costs(reader)));
    add(spreads, energy);
    const std::vector<float> energies = energy.download();
    mixture = mixed(mixture, costs.hessian(reader), std::accumulate(energies.begin(), energies.end(), 0.F));
  }
  std::vector<int32_t> order(width);
  std::iota(order.begin(), order.end(), 0);
  const std::vector<float> inverse_diagonal = column_squares(inverse_factor(mixture, order, kDamping)).download();
  const std::vector<float> diagonal = mixture.matrix.diagonal().download();
  const std::vector<float> spread = spreads.download();

  const WeightId feeder{point.feeder, layer};
  std::vector<double> cost_sums(model.shape({point.feeder, layer, true}).columns);
  std::vector<double> spread_sums(cost_sums.size());
  for (int64_t j = 0; j < width; ++j) {
    cost_sums[feeding_output(model, feeder, j)] += std::sqrt(static_cast<double>(diagonal[j]) / inverse_diagonal[j]);
    spread_sums[feeding_output(model, feeder, j)] += spread[j];
  }
  std::vector<float> factors(cost_sums.size());
  for (size_t i = 0; i < factors.size(); ++i) {
    factors[i] = std::pow((cost_sums[i] + 1e-60) / (spread_sums[i] + 1e-60), kExponent);
  }
  const float typical = median(factors);
  for (float& factor : factors) factor = std::clamp(factor / typical, 1 / kLargestFactor, kLargestFactor);
  return factors;
}

std::map<std::string, double, std::less<>> measure_curve(CostModel& costs, WeightId id, uint32_t seed, Device& device,
                                                         const Progress& progress) {
  const Tensor weights = converted(costs.weights().load(device, id), NumberType::f32);
  const std::vector<float> row_costs = costs.row_costs(id);
  const std::vector<float> squares = row_squares(weights).download();
  const std::vector<float> peaks = row_peaks(weights).download();
  std::vector<double> sizes(weights.rows());
  for (size_t i = 0; i < sizes.size(); ++i) {
    // One extreme weight coarsens the grid of a whole block, so its row must not be missed.
    sizes[i] = row_costs[i] * (static_cast<double>(squares[i]) + 8.0 * peaks[i] * peaks[i]);
  }
  const double offset = scrambled(scrambled(seed) + id.layer * 64 + static_cast<int>(id.part)) * 0x1p-32;
  const RowSample sample = sample_rows(sizes, id.in_block() ? 96 : 1024, offset);
  const Tensor rows = sample.rows.empty() ? Tensor() : gathered(weights, {.rows = Tensor::upload(device, sample.rows)});

  // Formats of one shape come together, so that they share a factorization.
  std::vector<Format> by_shape(formats().begin(), formats().end());
  std::ranges::stable_sort(by_shape, {}, [](const Format& f) { return std::pair(f.shape().block, f.shape().group); });
  std::map<std::string, double, std::less<>> curve;
  for (const Format& format : by_shape) {
    if (!format.fits(weights.columns())) continue;
    double& kl = curve[std::string(format.name)];
    if (!format.grid || !rows) continue;
    progress.throw_if_stopped();
    const std::vector<float> losses = costs.round(id, rows, *format.grid).losses.download();
    for (size_t i = 0; i < losses.size(); ++i) kl += sample.multiples[i] * row_costs[sample.rows[i]] * losses[i] / 2;
  }
  return curve;
}

}  // namespace

RowSample sample_rows(std::span<const double> sizes, int64_t count, double offset) {
  std::vector<int32_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t row) { return sizes[row]; });
  std::vector<double> remaining(order.size() + 1);
  for (size_t i = order.size(); i-- > 0;) remaining[i] = remaining[i + 1] + sizes[order[i]];

  RowSample sample;
  size_t i = 0;
  for (; i < order.size() && remaining[i] > 0 && sizes[order[i]] * count >= remaining[i]; ++i, --count) {
    sample.rows.push_back(order[i]);
    sample.multiples.push_back(1);
  }
  // The others lie end to end, and are picked at even intervals.
  const double chance_per_size = remaining[i] > 0 ? count / remaining[i] : 0;
  for (double position = offset; i < order.size(); ++i) {
    const double chance = sizes[order[i]] * chance_per_size;
    position += chance;
    if (position < 1) continue;
    position -= 1;
    sample.rows.push_back(order[i]);
    sample.multiples.push_back(1 / chance);
  }
  return sample;
}

Costs measure_costs(const Weights& weights, const Sensitivities& sensitivities, Hessians& hessians,
                    const CostOptions& options, Device& device, const Progress& progress) {
  const std::vector<WeightId> matrices = weights.architecture().matrices();
  Stage stage(progress, "Pricing formats", matrices.size());
  Costs result;
  CostModel costs(weights, result.balance, sensitivities, hessians);
  for (const WeightId id : matrices) {
    for (const BalancePoint& point : balance_points(weights.architecture(), id.layer)) {
      if (options.keep_basis || result.balance.contains({point.feeder, id.layer})) continue;
      std::vector<float> factors = balancing_factors(costs, point, id.layer, device);
      result.balance[{point.feeder, id.layer}] = std::move(factors);
      progress.throw_if_stopped();
    }
    result.curves[id] = measure_curve(costs, id, options.seed, device, progress);
    stage.advance();
  }
  stage.finish();
  return result;
}

}  // namespace headwise
