#include "core/network/block.h"

#include "core/model/family.h"
#include "kernels/elementwise.h"

namespace headwise {

Part station_of(Part matrix) {
  if (matrix == Part::key || matrix == Part::value) return Part::query;
  return matrix == Part::gate ? Part::up : matrix;
}

std::optional<Part> station_after(Part station) {
  switch (station) {
    case Part::query: return Part::output;
    case Part::output: return Part::up;
    case Part::up: return Part::down;
    default: return std::nullopt;
  }
}

Block::Block(const Weights& weights, int layer, int64_t length, const Compute& compute)
    : weights_(weights),
      layer_(layer),
      length_(length),
      compute_(compute),
      activation_(weights.architecture().family->activation),
      attention_norm_(load_norm(weights, {Part::attention_norm, layer}, compute.device)),
      mlp_norm_(load_norm(weights, {Part::mlp_norm, layer}, compute.device)) {}

const HeadProjection& Block::projection() const {
  if (!projection_) projection_.emplace(weights_, layer_, length_, compute_);
  return *projection_;
}

const Linear& Block::linear(Part station) const {
  if (!linears_.contains(station)) {
    linears_.emplace(station, station == Part::up
                                  ? Linear(weights_, {{Part::gate, layer_}, {Part::up, layer_}}, compute_)
                                  : Linear(weights_, {{station, layer_}}, compute_));
  }
  return linears_.at(station);
}

Cut Block::first_cut(const Tensor& input) const { return {input, normalized(input, attention_norm_, compute_.type)}; }

Cut Block::pass(Part station, const Cut& cut, Activations& inside, KeyValueCache* cache) const {
  const NumberType type = compute_.type;
  switch (station) {
    case Part::query: {
      inside.heads = projection()(cut.inputs, cache);
      const Tensor attended(compute_.device, cut.inputs.rows(), inside.heads.queries.size() / cut.inputs.rows(), type);
      join_heads(attend(inside.heads), attended, inside.heads.layout);
      return {cut.stream, attended};
    }
    case Part::output: {
      const Tensor middle = linear(station).added_to(cut.stream, cut.inputs);
      return {middle, normalized(middle, mlp_norm_, type)};
    }
    case Part::up:
      inside.expanded = linear(station)(cut.inputs, type);
      return {cut.stream, activated(inside.expanded, activation_, linear(station).has(Part::gate))};
    default: return {linear(station).added_to(cut.stream, cut.inputs)};
  }
}

Cut Block::next_cut(Part station, const Cut& cut) const {
  Activations unused;
  return pass(station, cut, unused, nullptr);
}

Activations Block::activations(const Tensor& input, KeyValueCache* cache) const {
  Activations a{.cuts = {{Part::query, first_cut(input)}}};
  for (Part station = Part::query; station != Part::down; station = *station_after(station)) {
    a.cuts[*station_after(station)] = pass(station, a.cuts.at(station), a, cache);
  }
  return a;
}

Tensor Block::output(const Activations& activations) const {
  return next_cut(Part::down, activations.cuts.at(Part::down)).stream;
}

BlockGradients Block::backward(const Activations& activations, const Tensor& output_gradient) const {
  const Activations& a = activations;
  const NumberType type = compute_.type;
  BlockGradients gradients{.input = copied(output_gradient)};
  auto& outputs = gradients.outputs;

  const Linear& expansion = linear(Part::up);
  outputs[Part::down] = converted(output_gradient, type);
  const Tensor expanded =
      activation_gradient(a.expanded, activation_, linear(Part::down).input_gradient(outputs[Part::down], type));
  add_norm_gradient(a.cuts.at(Part::up).stream, mlp_norm_, expansion.input_gradient(expanded, NumberType::f32),
                    gradients.input);

  outputs[Part::output] = copied(gradients.input, type);
  const Tensor attended = split_heads(linear(Part::output).input_gradient(outputs[Part::output], type), a.heads.layout);
  const Tensor projected = projection().joined_gradient(attention_gradients(a.heads, attended));
  const Linear& heads = projection().linear();
  add_norm_gradient(a.input(), attention_norm_, heads.input_gradient(projected, NumberType::f32), gradients.input);

  for (const Part part : {Part::query, Part::key, Part::value}) outputs[part] = heads.columns_of(part, projected);
  for (const Part part : {Part::gate, Part::up}) {
    if (expansion.has(part)) outputs[part] = expansion.columns_of(part, expanded);
  }
  return gradients;
}

}  // namespace headwise
