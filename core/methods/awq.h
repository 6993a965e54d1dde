#pragma once

#include "core/methods/native_method.h"
#include "core/network/sweep.h"
#include "core/plan/plan.h"
#include "core/profile/basis.h"

namespace headwise {

// AWQ (Lin et al., 2023). Columns are scaled by a power of their inputs' mean magnitude, which is searched for the
// least error in the output of their attention or MLP. Then each group's range is searched for the least error in its
// own product, and weights go to the nearest level. Inputs are the original model's.
class AwqMethod : public NativeMethod {
 public:
  AwqMethod(const Weights& original, const Plan& plan, const Windows& calibration, const Compute& compute,
            const Progress& progress);

  PackedMatrix pack(WeightId matrix) override;
  const Weights& weights() const override { return scaled_; }
  bool keeps_basis() const override { return basis_.is_original(); }

 private:
  // What the search at one station found.
  struct Station {
    std::vector<float> factors;
    Tensor hessian;  // Of the scaled inputs.
  };

  void search_layer(int layer);
  std::vector<float> search_factors(WeightId station, const std::vector<WeightId>& readers,
                                    std::span<const float> magnitudes) const;

  const Weights& original_;
  const Plan& plan_;
  int64_t window_length_;
  Compute compute_;
  Progress progress_;
  Basis basis_;
  RebasedWeights scaled_;
  Sweep sweep_;
  int layer_ = kOutsideBlocks;
  std::map<Part, Station> stations_;
};

}  // namespace headwise
