#pragma once

#include <map>
#include <optional>

#include "core/network/layers.h"

namespace headwise {

// A block's matrices read at four stations, each named by one of them: query (with key and value), output, up (with
// gate), and down.
Part station_of(Part matrix);
// Nothing after down.
std::optional<Part> station_after(Part station);

// All that a block needs to go on from a station. Tensors have a row for each token.
struct Cut {
  Tensor stream;
  Tensor inputs;  // What the matrices there are multiplied by.
};

// What a block computes for one batch of windows, up to its last product.
struct Activations {
  std::map<Part, Cut> cuts;
  Heads heads;
  Tensor expanded;

  const Tensor& input() const { return cuts.at(Part::query).stream; }
  const Tensor& read_by(Part matrix) const { return cuts.at(station_of(matrix)).inputs; }
};

struct BlockGradients {
  Tensor input;
  std::map<Part, Tensor> outputs;  // Of each matrix.
};

// One layer of the model, for windows of one length. A matrix is brought to the device when it is first used, so until
// then it may still change.
class Block {
 public:
  Block(const Weights& weights, int layer, int64_t length, const Compute& compute);

  // With a cache, the input is one run of tokens that goes on from those in it.
  Activations activations(const Tensor& input, KeyValueCache* cache = nullptr) const;
  Tensor output(const Activations& activations) const;
  BlockGradients backward(const Activations& activations, const Tensor& output_gradient) const;

  // The same pass, a station at a time. After down there is only the stream.
  Cut first_cut(const Tensor& input) const;
  Cut next_cut(Part station, const Cut& cut) const;

 private:
  Cut pass(Part station, const Cut& cut, Activations& inside, KeyValueCache* cache) const;
  const HeadProjection& projection() const;
  const Linear& linear(Part station) const;

  const Weights& weights_;
  int layer_;
  int64_t length_;
  Compute compute_;
  Activation activation_;
  Norm attention_norm_;
  Norm mlp_norm_;
  mutable std::optional<HeadProjection> projection_;
  mutable std::map<Part, Linear> linears_;
};

}  // namespace headwise
