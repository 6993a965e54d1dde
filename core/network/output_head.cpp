#include "core/network/output_head.h"

#include <algorithm>
#include <bit>

namespace headwise {

OutputHead::OutputHead(const Weights& weights, const Compute& compute)
    : type_(compute.type),
      norm_(load_norm(weights, {Part::final_norm}, compute.device)),
      linear_(weights, {weights.architecture().head()}, compute),
      tile_rows_(static_cast<int64_t>(
          std::bit_floor<uint64_t>(std::max<int64_t>(compute.device.traits().logits / linear_.outputs(), 1)))) {}

void OutputHead::add_stream_gradient(const Tensor& stream, const Tensor& logit_gradient,
                                     const Tensor& stream_gradient) const {
  add_norm_gradient(stream, norm_, linear_.input_gradient(logit_gradient, NumberType::f32), stream_gradient);
}

}  // namespace headwise
