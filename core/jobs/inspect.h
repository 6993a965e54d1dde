#pragma once

#include "core/plan/ceilings.h"
#include "core/plan/planner.h"

namespace headwise {

// A profile with no measurements: the name, the shape and the size of a GGUF header. It reads no weights, so it is
// instant. `model` is a folder, a hub id or a config.json; a saved profile is returned whole.
// Where there is no tokenizer that we can read, the header counts as zero bytes.
Profile outline_model(const std::string& model, const Progress& progress);

struct SizeEstimate {
  double bits = 0;  // Of the whole file for each weight, or of code under plain rounding.
  int64_t bytes = 0;
  int64_t bytes_per_token = 0;  // With the KV cache.
  std::optional<double> predicted_kl;
  std::vector<Ceiling> ceilings;
};

// `context` is the number of tokens in the KV cache.
SizeEstimate estimate_of(const Plan& plan, const Architecture& model, int64_t context);

// At the target, or else over a ladder of common widths.
std::vector<SizeEstimate> gguf_sizes(const Profile& profile, std::optional<Target> target, int64_t context);
std::vector<SizeEstimate> plain_sizes(const Architecture& model, std::optional<int> code_bits,
                                      std::optional<int64_t> group, int64_t context);

}  // namespace headwise
