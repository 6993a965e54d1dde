#pragma once

#include "kernels/device.h"

namespace headwise {

// A CPU device that is as unforgiving as a card: its memory cannot be touched outside its own calls, and is full of
// NaNs when handed out. Its work sizes are small, so that tiny inputs still cross every boundary.
std::unique_ptr<Device> make_guarded_device();

}  // namespace headwise
