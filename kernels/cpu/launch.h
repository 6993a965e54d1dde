#pragma once

#include "kernels/device.h"

namespace headwise {

// launch.cpp is compiled once for each of these.
void launch_avx2(const Kernel& kernel, int64_t tasks, int threads);
void launch_avx512(const Kernel& kernel, int64_t tasks, int threads);

}  // namespace headwise
