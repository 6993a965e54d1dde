#pragma once

#include "core/compare/claims.h"
#include "core/jobs/machine.h"

namespace headwise {

struct CompareRequest {
  std::string model;
  std::vector<Method> methods{Method::rtn, Method::awq, Method::gptq, Method::fraq, Method::headwise};
  // FRAQ's ablations are run, and its claims judged, at the first.
  std::vector<double> code_bits{3};
  ProfileOptions options;
  // By default, text of the calibration's kind that it does not see.
  std::optional<Path> text;
  std::optional<int64_t> context;
  std::optional<int64_t> windows;
  bool with_claims = true;  // Only where FRAQ is among the methods.
  int64_t measured_heads = 48;
  std::optional<Path> csv;
  std::optional<Path> keep_in;  // A folder for the native files.
};

struct CompareReport {
  std::string model_name;
  Provenance provenance;
  std::vector<Trial> trials;
  std::vector<CalibrationEffect> calibrations;
  std::optional<FragilityRanking> ranking;
  std::vector<Claim> claims;
};

// Every method on the native grid, at equal bytes, with the same calibration text and the embedding in 16 bits.
CompareReport compare_methods(const CompareRequest& request, Machine& machine, const Progress& progress);

// A row for each trial. Errors are standard errors over the windows; that of perplexity is of its rise.
Json trials_json(const CompareReport& report);

// FRAQ's own table, for Llama-2-7B on WikiText-2.
Json quoted_json();

}  // namespace headwise
