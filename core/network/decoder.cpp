#include "core/network/decoder.h"

#include <algorithm>

namespace headwise {

Decoder::Decoder(const Weights& weights, int64_t capacity, const Compute& compute)
    : compute_(compute),
      embedding_(weights, compute.device),
      caches_(weights.architecture().layer_count()),
      head_(weights, compute) {
  for (int layer = 0; layer < std::ssize(caches_); ++layer) blocks_.emplace_back(weights, layer, capacity, compute);
}

std::vector<float> Decoder::read(std::span<const Token> tokens, const Progress& progress) {
  expect(!tokens.empty(), "a token to read");
  Tensor stream;
  while (!tokens.empty()) {
    const int64_t count = std::min(std::ssize(tokens), compute_.device.traits().batch_tokens);
    stream = embedding_(tokens.first(count), count, position_);
    for (size_t layer = 0; layer < blocks_.size(); ++layer) {
      stream = blocks_[layer].output(blocks_[layer].activations(stream, &caches_[layer]));
      progress.throw_if_stopped();
    }
    position_ += count;
    tokens = tokens.subspan(count);
  }
  return head_.logits(head_.states(stream.slice_rows(stream.rows() - 1, 1))).download();
}

void Decoder::restart() {
  position_ = 0;
  for (KeyValueCache& cache : caches_) cache.tokens = 0;
}

}  // namespace headwise
