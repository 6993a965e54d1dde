#include "core/network/layers.h"

#include <cmath>

#include "core/model/family.h"
#include "kernels/elementwise.h"

namespace headwise {

Norm load_norm(const Weights& weights, WeightId id, Device& device) {
  const Architecture& model = weights.architecture();
  const WeightId bias{id.part, id.layer, true};
  return {.gains = copied(weights.load(device, id)),
          .biases = model.has(bias) ? copied(weights.load(device, bias)) : Tensor::zeros(device, 1, model.width),
          .epsilon = model.norm_epsilon,
          .centred = model.family->centred_norms};
}

Linear::Linear(const Weights& weights, std::initializer_list<WeightId> ids, const Compute& compute) {
  const Architecture& model = weights.architecture();
  std::vector<WeightId> present;
  for (const WeightId id : ids) {
    if (!model.has(id)) continue;
    present.push_back(id);
    const Shape shape = model.shape(id);
    columns_[id.part] = {outputs_, shape.rows};
    outputs_ += shape.rows;
    inputs_ = shape.columns;
  }
  matrix_ = weights.load_matrix(compute.device, present, compute.type);
  for (const WeightId id : present) {
    const WeightId bias{id.part, id.layer, true};
    if (!model.has(bias)) continue;
    if (!biases_) biases_ = Tensor::zeros(compute.device, 1, outputs_);
    copy(weights.load(compute.device, bias), columns_of(id.part, biases_));
  }
}

Tensor Linear::operator()(const Tensor& input, NumberType output_type) const {
  Tensor output(input.device(), input.rows(), outputs_, output_type);
  matrix_->apply(input, output, false);
  if (biases_) add(output, biases_);
  return output;
}

Tensor Linear::added_to(const Tensor& stream, const Tensor& input) const {
  Tensor sum = copied(stream);
  matrix_->apply(input, sum, true);
  if (biases_) add(sum, biases_);
  return sum;
}

Tensor Linear::input_gradient(const Tensor& output_gradient, NumberType type) const {
  Tensor gradient(output_gradient.device(), output_gradient.rows(), inputs_, type);
  matrix_->apply_backward(output_gradient, gradient);
  return gradient;
}

Tensor Linear::columns_of(Part part, const Tensor& output) const {
  const auto [first, count] = columns_.at(part);
  return output.slice_columns(first, count);
}

HeadProjection::HeadProjection(const Weights& weights, int layer, int64_t length, const Compute& compute)
    : linear_(weights, {{Part::query, layer}, {Part::key, layer}, {Part::value, layer}}, compute) {
  const LayerShape& shape = weights.architecture().layers[layer];
  layout_ = {.length = length, .key_heads = shape.key_heads, .members = shape.heads / shape.key_heads};
  score_scale_ = 1 / std::sqrt(static_cast<float>(shape.head_size));
  if (shape.rope.width > 0) rotation_ = rotation_table(compute.device, shape.rope.frequencies(), length);
}

Heads HeadProjection::operator()(const Tensor& input) const {
  const Tensor joined = linear_(input, input.type());
  return {.queries = split_heads(linear_.columns_of(Part::query, joined), layout_, rotation_),
          .keys = split_heads(linear_.columns_of(Part::key, joined), layout_.of_keys(), rotation_),
          .values = split_heads(linear_.columns_of(Part::value, joined), layout_.of_keys()),
          .layout = layout_,
          .score_scale = score_scale_};
}

Tensor HeadProjection::joined_gradient(const Heads& gradients) const {
  const Tensor& queries = gradients.queries;
  Tensor joined(queries.device(), queries.rows() / layout_.heads(), linear_.outputs(), queries.type());
  join_heads(queries, linear_.columns_of(Part::query, joined), layout_, rotation_);
  join_heads(gradients.keys, linear_.columns_of(Part::key, joined), layout_.of_keys(), rotation_);
  join_heads(gradients.values, linear_.columns_of(Part::value, joined), layout_.of_keys());
  return joined;
}

}  // namespace headwise
