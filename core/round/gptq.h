#pragma once

#include "core/round/hessian.h"
#include "kernels/rounding.h"

namespace headwise {

// GPTQ (Frantar et al., 2022) with activation order. Its groups are static, since the file has no index of columns.
class GptqRounder {
 public:
  // The plain mean of x x' over the inputs.
  explicit GptqRounder(const Tensor& hessian);

  // `clipping` is as in RangeSearch.
  RoundedRows round(const Tensor& rows, const Tensor& widths, float clipping = 1) const;

 private:
  FeedbackFactor factor_;
  Tensor importance_;
};

}  // namespace headwise
