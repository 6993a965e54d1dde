#pragma once

#include "core/jobs/evaluate.h"
#include "core/jobs/quantize.h"

namespace headwise {

// A command's result, for people and for programs.
struct Report {
  std::string text;
  Json json;
};

Report inspect_report(const Profile& profile, const std::vector<SizeEstimate>& sizes, bool plain, int64_t context);
Report tokenize_report(const std::vector<Token>& tokens);
Report profile_report(const Profile& profile);
Report quantize_report(const QuantizeReport& result, const Path& output);
Report evaluate_report(const EvaluateReport& result);

}  // namespace headwise
