#include "core/methods/gptq.h"

#include "core/methods/entropy_penalty.h"
#include "core/methods/input_moments.h"
#include "core/methods/joint_scores.h"
#include "core/methods/rtn.h"

namespace headwise {

GptqMethod::GptqMethod(const Weights& original, const Plan& plan, const FraqOptions& fraq, const Windows& calibration,
                       const Compute& compute, const Progress& progress)
    : original_(original),
      plan_(plan),
      fraq_(fraq),
      window_length_(calibration.length),
      device_(compute.device),
      progress_(progress.silent()),
      rounded_(original),
      sweep_(rounded_, calibration, compute, progress_) {}

PackedMatrix GptqMethod::pack(WeightId matrix) {
  PackedMatrix result;
  if (matrix.in_block()) {
    if (const WeightId station{station_of(matrix.part), matrix.layer}; station != station_) {
      sweep_.reach(matrix);
      hessian_ = mean_outer_product(sweep_);
      rounder_.emplace(hessian_);
      station_ = station;
    }
    const TileWidths widths = even_tiles(original_.architecture(), plan_, matrix);
    result = packed(round(matrix, widths), widths);
  } else {
    result = RtnMethod(original_, plan_, device_).pack(matrix);
  }
  rounded_.forget_matrices_before(matrix.layer);
  rounded_.replace(matrix, result.decoded(device_));
  return result;
}

std::vector<int64_t> GptqMethod::heads_to_calibrate(int layer, Role role) const {
  const bool is_on = role == Role::positional ? fraq_.joint_scores : fraq_.entropy_penalty;
  std::vector<int64_t> heads;
  for (const HeadProfile& head : plan_.heads) {
    if (is_on && head.layer == layer && head.role == role) heads.push_back(head.head);
  }
  return heads;
}

RoundedRows GptqMethod::round(WeightId matrix, const TileWidths& widths) {
  constexpr int64_t kSampleWindows = 4;
  if (matrix.part == Part::key && calibrated_keys_) return *std::exchange(calibrated_keys_, std::nullopt);
  const std::vector<int64_t> positional = heads_to_calibrate(matrix.layer, Role::positional);
  const std::vector<int64_t> induction = heads_to_calibrate(matrix.layer, Role::induction);
  const WeightId key{Part::key, matrix.layer};
  if (matrix.part != Part::query || !plan_.widths.contains(key) || (positional.empty() && induction.empty())) {
    return rounder_->round(original_.load(device_, matrix), widths.by_row(device_));
  }

  const LayerShape& shape = original_.architecture().layers[matrix.layer];
  ScoreMatrix queries(original_, matrix, widths, *rounder_, device_);
  ScoreMatrix keys(original_, key, even_tiles(original_.architecture(), plan_, key), *rounder_, device_);
  if (!positional.empty()) {
    round_scores_jointly(queries, keys, positional, {hessian_, mean_input(sweep_), shape, window_length_}, progress_);
  }
  if (!induction.empty()) {
    const HeadScores sample(sweep_.sample(kSampleWindows).inputs, window_length_, shape);
    for (const int64_t head : induction) sharpen_head(queries, keys, head, sample, progress_);
  }
  for (const auto& [id, rows] : {std::pair(matrix, &queries), std::pair(key, &keys)}) {
    const WeightId bias{id.part, id.layer, true};
    if (original_.architecture().has(bias)) rounded_.replace(bias, rows->biases());
  }
  calibrated_keys_ = keys.rounded();
  return queries.rounded();
}

}  // namespace headwise
