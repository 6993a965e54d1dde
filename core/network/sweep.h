#pragma once

#include "core/network/forward.h"

namespace headwise {

// A forward pass that waits before each matrix with all its windows, so that the matrix can be changed in the light of
// its inputs before they go through it.
class Sweep {
 public:
  Sweep(const Weights& weights, const Windows& windows, const Compute& compute, Progress progress);

  // Goes on to what a matrix of a block reads. It cannot go back.
  void reach(WeightId matrix);

  size_t batches() const { return batches_.size(); }
  int64_t first_token(size_t batch) const { return batches_[batch].first_token; }
  Tensor inputs(size_t batch) const { return batches_[batch].inputs.get(); }
  Tensor stream(size_t batch) const { return batches_[batch].stream.get(); }
  // Up to `count` of the windows, evenly spread.
  Cut sample(int64_t count) const;

 private:
  struct Batch {
    int64_t first_token;
    ParkedTensor stream;
    ParkedTensor inputs;
  };

  void enter_block();
  void pass_station();

  const Weights& weights_;
  const Windows& windows_;
  Compute compute_;
  Progress progress_;
  std::vector<Batch> batches_;
  std::optional<Block> block_;
  int layer_ = kOutsideBlocks;
  std::optional<Part> station_;  // Nothing between blocks.
};

}  // namespace headwise
