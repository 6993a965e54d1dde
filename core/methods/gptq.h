#pragma once

#include "core/methods/native_method.h"
#include "core/model/amended_weights.h"
#include "core/network/sweep.h"
#include "core/plan/plan.h"
#include "core/round/gptq.h"

namespace headwise {

// GPTQ, each matrix on the inputs of the model as rounded so far. FRAQ is the same but for the Q and K of the plan's
// positional and induction heads.
class GptqMethod : public NativeMethod {
 public:
  GptqMethod(const Weights& original, const Plan& plan, const FraqOptions& fraq, const Windows& calibration,
             const Compute& compute, const Progress& progress);

  PackedMatrix pack(WeightId matrix) override;
  const Weights& weights() const override { return rounded_; }
  bool keeps_basis() const override { return true; }

 private:
  RoundedRows round(WeightId matrix, const TileWidths& widths);
  std::vector<int64_t> heads_to_calibrate(int layer, Role role) const;

  const Weights& original_;
  const Plan& plan_;
  FraqOptions fraq_;
  int64_t window_length_;
  Device& device_;
  Progress progress_;
  AmendedWeights rounded_;
  Sweep sweep_;

  std::optional<WeightId> station_;
  Tensor hessian_;
  std::optional<GptqRounder> rounder_;
  std::optional<RoundedRows> calibrated_keys_;
};

}  // namespace headwise
