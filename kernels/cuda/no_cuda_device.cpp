#include "kernels/device.h"
#include "kernels/error.h"

namespace headwise {

std::unique_ptr<Device> make_cuda_device() {
  throw Error("this build has no CUDA support; use --device cpu, or build it with HEADWISE_CUDA=1 ./run");
}

}  // namespace headwise
