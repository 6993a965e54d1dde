#include "core/network/block.h"

#include "core/model/family.h"
#include "kernels/elementwise.h"

namespace headwise {

const Tensor& Activations::read_by(Part matrix) const {
  switch (matrix) {
    case Part::output: return attended;
    case Part::gate:
    case Part::up: return mlp_input;
    case Part::down: return hidden;
    default: return attention_input;
  }
}

Block::Block(const Weights& weights, int layer, int64_t length, const Compute& compute)
    : type_(compute.type),
      activation_(weights.architecture().family->activation),
      attention_norm_(load_norm(weights, {Part::attention_norm, layer}, compute.device)),
      projection_(weights, layer, length, compute),
      output_(weights, {{Part::output, layer}}, compute),
      mlp_norm_(load_norm(weights, {Part::mlp_norm, layer}, compute.device)),
      expansion_(weights, {{Part::gate, layer}, {Part::up, layer}}, compute),
      down_(weights, {{Part::down, layer}}, compute) {}

Activations Block::activations(const Tensor& input) const {
  Activations a{.input = input};
  a.attention_input = normalized(input, attention_norm_, type_);
  a.heads = projection_(a.attention_input);
  a.attended = Tensor(input.device(), input.rows(), a.heads.queries.size() / input.rows(), type_);
  join_heads(attend(a.heads), a.attended, a.heads.layout);
  a.middle = output_.added_to(input, a.attended);
  a.mlp_input = normalized(a.middle, mlp_norm_, type_);
  a.expanded = expansion_(a.mlp_input, type_);
  a.hidden = activated(a.expanded, activation_, expansion_.has(Part::gate));
  return a;
}

Tensor Block::output(const Activations& activations) const {
  return down_.added_to(activations.middle, activations.hidden);
}

BlockGradients Block::backward(const Activations& activations, const Tensor& output_gradient) const {
  const Activations& a = activations;
  BlockGradients gradients{.input = copied(output_gradient)};
  auto& outputs = gradients.outputs;

  outputs[Part::down] = converted(output_gradient, type_);
  const Tensor expanded =
      activation_gradient(a.expanded, activation_, down_.input_gradient(outputs[Part::down], type_));
  add_norm_gradient(a.middle, mlp_norm_, expansion_.input_gradient(expanded, NumberType::f32), gradients.input);

  outputs[Part::output] = copied(gradients.input, type_);
  const Tensor attended = split_heads(output_.input_gradient(outputs[Part::output], type_), a.heads.layout);
  const Tensor projected = projection_.joined_gradient(attention_gradients(a.heads, attended));
  const Linear& linear = projection_.linear();
  add_norm_gradient(a.input, attention_norm_, linear.input_gradient(projected, NumberType::f32), gradients.input);

  for (const Part part : {Part::query, Part::key, Part::value}) outputs[part] = linear.columns_of(part, projected);
  for (const Part part : {Part::gate, Part::up}) {
    if (expansion_.has(part)) outputs[part] = expansion_.columns_of(part, expanded);
  }
  return gradients;
}

}  // namespace headwise
