#pragma once

#include "core/base/cache.h"
#include "core/profile/sensitivities.h"

namespace headwise {

// Not if they would crowd the disk, or be quicker to remake.
bool is_worth_caching(const CacheEntry& cache, int64_t bytes, const Device& device);

// A sink that keeps the blocks' Hessians in the cache, or an empty one if they are not worth it.
HessianSink hessian_keeper(const CacheEntry& cache, const Architecture& model, const Device& device);

// Every matrix's Hessian: from the cache if it is there, else remade, to the same bits, by a forward pass under the
// stored token weights. That pass goes on from the last layer asked for, so ask in rising order.
class Hessians {
 public:
  Hessians(const Weights& weights, const Windows& windows, const Sensitivities& sensitivities, CacheEntry cache,
           const Compute& compute, const Progress& progress);

  Hessian of(WeightId matrix);
  int64_t tokens() const { return windows_.size(); }

 private:
  void remake_layer();

  const Weights& weights_;
  const Windows& windows_;
  const Sensitivities& sensitivities_;
  CacheEntry cache_;
  Compute compute_;
  Progress progress_;
  int layer_ = kOutsideBlocks;
  std::map<WeightId, Hessian> of_layer_;
  Stream stream_;
};

}  // namespace headwise
