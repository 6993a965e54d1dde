#pragma once

#include <map>

#include "core/network/layers.h"

namespace headwise {

// What a block computes for one batch of windows, up to its last product. Tensors have a row for each token.
struct Activations {
  Tensor input;
  Tensor attention_input;
  Heads heads;
  Tensor attended;
  Tensor middle;
  Tensor mlp_input;
  Tensor expanded;
  Tensor hidden;

  // What one of the block's matrices is multiplied by.
  const Tensor& read_by(Part matrix) const;
};

struct BlockGradients {
  Tensor input;
  std::map<Part, Tensor> outputs;  // Of each matrix.
};

// One layer of the model, on the device, for windows of one length.
class Block {
 public:
  Block(const Weights& weights, int layer, int64_t length, const Compute& compute);

  Activations activations(const Tensor& input) const;
  Tensor output(const Activations& activations) const;
  BlockGradients backward(const Activations& activations, const Tensor& output_gradient) const;

 private:
  NumberType type_;
  Activation activation_;
  Norm attention_norm_;
  HeadProjection projection_;
  Linear output_;
  Norm mlp_norm_;
  Linear expansion_;
  Linear down_;
};

}  // namespace headwise
