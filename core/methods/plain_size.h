#pragma once

#include <optional>

#include "core/model/architecture.h"

namespace headwise {

struct PlainSize {
  int64_t bytes = 0;
  int64_t bytes_per_token = 0;
};

// The model with the blocks' matrices under plain rounding and everything else at 16 bits, without any header.
// 16 bits of code means no rounding, and so no scales.
PlainSize plain_size(const Architecture& model, int code_bits, std::optional<int64_t> group = std::nullopt);

}  // namespace headwise
