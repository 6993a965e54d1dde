#pragma once

#include "core/network/sweep.h"

namespace headwise {

// Plain means over the inputs at a sweep's station, every token counting the same.
Tensor mean_outer_product(const Sweep& sweep);
Tensor mean_input(const Sweep& sweep);
std::vector<float> mean_magnitudes(const Sweep& sweep);

}  // namespace headwise
