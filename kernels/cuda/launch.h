#pragma once

#include "kernels/device.h"

namespace headwise {

// Queues a kernel on the default stream. The caller checks cudaGetLastError.
void launch_cuda(const Kernel& kernel, int64_t tasks);

}  // namespace headwise
