#pragma once

// The records that kernels write for each row, and that the host reads back.
namespace headwise {

struct Comparison {
  float kl;
  // Negative log-likelihoods of the row's target.
  float reference_surprise;
  float candidate_surprise;
  float same_top;
};

constexpr int kFixedOffsets = 4;

// One query's attention. "The rest" is its distribution over every key but the first, on which idle heads rest.
struct AttentionRow {
  float at_offset[kFixedOffsets];
  float on_first;
  float on_match;
  float far;
  float rest_entropy;
  float rest_distance;
  float rest_peak;
  float rest_similarity;
};

}  // namespace headwise
