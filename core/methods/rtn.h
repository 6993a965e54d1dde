#pragma once

#include "core/methods/native_method.h"
#include "core/plan/plan.h"

namespace headwise {

// The tiles' widths for a method that knows nothing of their costs.
TileWidths even_tiles(const Architecture& model, const Plan& plan, WeightId matrix);

// Each weight goes to the nearest level of a range that runs from its group's least weight to its greatest.
class RtnMethod : public NativeMethod {
 public:
  RtnMethod(const Weights& original, const Plan& plan, Device& device)
      : original_(original), plan_(plan), device_(device) {}

  PackedMatrix pack(WeightId matrix) override;
  const Weights& weights() const override { return original_; }
  bool keeps_basis() const override { return true; }

 private:
  const Weights& original_;
  const Plan& plan_;
  Device& device_;
};

}  // namespace headwise
