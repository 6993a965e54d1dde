#include "core/methods/awq.h"

#include <algorithm>
#include <cmath>

#include "core/base/statistics.h"
#include "core/methods/input_moments.h"
#include "core/methods/rtn.h"
#include "core/model/amended_weights.h"
#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

std::vector<float> powers_of(std::span<const float> magnitudes, float exponent) {
  std::vector<float> factors(magnitudes.size());
  std::ranges::transform(magnitudes, factors.begin(),
                         [&](float size) { return std::max(std::pow(size, exponent), 1e-4F); });
  const auto [least, most] = std::ranges::minmax(factors);
  for (float& factor : factors) factor /= std::sqrt(least * most);
  return factors;
}

// The stream once the station's attention or MLP has added to it.
Tensor stream_after(const Block& block, Part station, Cut cut) {
  if (station == Part::query || station == Part::up) {
    cut = block.next_cut(station, cut);
    station = *station_after(station);
  }
  return block.next_cut(station, cut).stream;
}

}  // namespace

AwqMethod::AwqMethod(const Weights& original, const Plan& plan, const Windows& calibration, const Compute& compute,
                     const Progress& progress)
    : original_(original),
      plan_(plan),
      window_length_(calibration.length),
      compute_(compute),
      progress_(progress.silent()),
      scaled_(original, basis_),
      sweep_(original, calibration, compute, progress_) {}

std::vector<float> AwqMethod::search_factors(WeightId station, const std::vector<WeightId>& readers,
                                             std::span<const float> magnitudes) const {
  constexpr int kExponents = 20;
  constexpr int64_t kSampleWindows = 4;
  Device& device = compute_.device;
  const Cut sample = sweep_.sample(kSampleWindows);
  const auto outcome = [&](const Weights& weights) {
    return stream_after(Block(weights, station.layer, window_length_, compute_), station.part, sample);
  };
  const Tensor exact = outcome(original_);
  std::map<WeightId, std::pair<Tensor, Tensor>> weights_and_widths;
  for (const WeightId id : readers) {
    weights_and_widths[id] = {original_.load(device, id),
                              even_tiles(original_.architecture(), plan_, id).by_row(device)};
  }

  std::vector<float> best(magnitudes.size(), 1);
  double least = kHuge;
  for (int step = 0; step < kExponents && !readers.empty(); ++step) {
    const std::vector<float> factors = powers_of(magnitudes, static_cast<float>(step) / kExponents);
    AmendedWeights trial(original_);
    for (const auto& [id, pair] : weights_and_widths) {
      const Tensor rounded =
          round_within_ranges(scaled(pair.first, {.columns = Tensor::upload(device, factors)}), pair.second).values;
      trial.replace(id, scaled(rounded, {.columns = Tensor::upload(device, inverses_of(factors))}));
    }
    if (const double error = sum_of_squares(difference(outcome(trial), exact)); error < least) {
      least = error;
      best = factors;
    }
    progress_.throw_if_stopped();
  }
  return best;
}

void AwqMethod::search_layer(int layer) {
  const Architecture& model = original_.architecture();
  const std::vector<BalancePoint> points = balance_points(model, layer);
  for (std::optional part = Part::query; part; part = station_after(*part)) {
    const WeightId station{*part, layer};
    sweep_.reach(station);
    std::vector<WeightId> readers = model.matrices(layer);
    std::erase_if(readers, [&](WeightId id) { return station_of(id.part) != *part || !plan_.widths.contains(id); });

    // Columns that read one output of the feeder must get one factor.
    const auto point =
        std::ranges::find(points, *part, [](const BalancePoint& p) { return station_of(p.readers.front()); });
    const WeightId feeder{point != points.end() ? point->feeder : Part::up, layer};
    std::vector<float> magnitudes = mean_magnitudes(sweep_);
    std::vector<float> by_output(model.shape({feeder.part, layer, true}).columns);
    const auto output_of = [&](size_t column) -> float& { return by_output[feeding_output(model, feeder, column)]; };
    for (size_t j = 0; j < magnitudes.size(); ++j) output_of(j) += magnitudes[j];
    for (size_t j = 0; j < magnitudes.size(); ++j) magnitudes[j] = output_of(j);

    const std::vector<float> factors = search_factors(station, readers, magnitudes);
    for (size_t j = 0; j < factors.size(); ++j) output_of(j) = factors[j];
    if (point != points.end()) basis_.balance[feeder] = by_output;
    const Tensor inverses = Tensor::upload(compute_.device, inverses_of(factors));
    stations_[*part] = {factors, scaled(mean_outer_product(sweep_), {inverses, inverses})};
  }
  layer_ = layer;
}

PackedMatrix AwqMethod::pack(WeightId matrix) {
  Device& device = compute_.device;
  if (!matrix.in_block()) return RtnMethod(original_, plan_, device).pack(matrix);
  if (matrix.layer != layer_) search_layer(matrix.layer);
  const Station& station = stations_.at(station_of(matrix.part));
  const bool scales_itself = has_column_scales(original_.architecture(), matrix);
  Tensor weights = scaled_.load(device, matrix);
  if (scales_itself) weights = scaled(weights, {.columns = Tensor::upload(device, station.factors)});

  // At 3 bits this lets a range shrink by 45%, as the authors' search does.
  constexpr float kClipping = 1.5;
  const TileWidths widths = even_tiles(original_.architecture(), plan_, matrix);
  PackedMatrix result =
      packed(round_within_ranges(weights, widths.by_row(device), {kClipping, station.hessian}), widths);
  if (scales_itself) result.column_scales = inverses_of(station.factors);
  return result;
}

}  // namespace headwise
