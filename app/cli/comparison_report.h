#pragma once

#include "app/cli/reports.h"
#include "core/jobs/compare.h"

namespace headwise {

Report compare_report(const CompareReport& result);

}  // namespace headwise
