#pragma once

#include <deque>

#include "core/network/block.h"
#include "core/network/output_head.h"

namespace headwise {

// Reads one text a piece at a time, with the whole model on the device and its keys and values kept.
class Decoder {
 public:
  // It has room for `capacity` tokens.
  Decoder(const Weights& weights, int64_t capacity, const Compute& compute);

  // The logits of the token that follows.
  std::vector<float> read(std::span<const Token> tokens, const Progress& progress = {});
  void restart();

 private:
  Compute compute_;
  Embedding embedding_;
  std::deque<Block> blocks_;
  std::vector<KeyValueCache> caches_;
  OutputHead head_;
  int64_t position_ = 0;
};

}  // namespace headwise
