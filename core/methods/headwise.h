#pragma once

#include "core/plan/planner.h"
#include "core/profile/profiler.h"

namespace headwise {

// The default method: the balanced model, each matrix rounded with error feedback under its own weighted Hessian.
void write_rounded(const SourceModel& model, Profiler& profiler, const Plan& plan, Device& device, AtomicFile& file,
                   const Progress& progress);

}  // namespace headwise
