#include "core/model/gguf_architecture.h"

#include <algorithm>
#include <cstring>

#include "core/base/limits.h"
#include "core/grids/format.h"
#include "core/model/config.h"
#include "core/model/family.h"
#include "core/model/stored_tensors.h"
#include "kernels/elementwise.h"

namespace headwise {
namespace {

std::string key(const Family& family, std::string_view name) { return std::format("{}.{}", family.gguf_name, name); }

std::string epsilon_key(const Family& family) {
  return key(family, family.centred_norms ? "attention.layer_norm_epsilon" : "attention.layer_norm_rms_epsilon");
}

Rope read_rope(const GgufReader& file, const Family& family, int64_t head_size, const std::string& source) {
  const GgufMetadata& metadata = file.metadata();
  Rope rope{.base = metadata.find<float>(key(family, "rope.freq_base")).value_or(10000),
            .width = std::min(head_size, limits::kHeadSize)};
  const std::string scaling = metadata.find<std::string>(key(family, "rope.scaling.type")).value_or("linear");
  if (scaling != "linear" && scaling != "none") {
    throw Error("{} uses RoPE scaling of the kind '{}', which Headwise does not support; use another file", source,
                scaling);
  }
  if (const auto stored = file.tensors().find(kRopeDivisorsTensor);
      stored != file.tensors().end() && stored->second.type == ggml_type_of(NumberType::f32)) {
    rope.divisors.resize(stored->second.columns * stored->second.rows);
    std::memcpy(rope.divisors.data(), file.data(stored->second).data(), stored->second.bytes());
  }
  if (const float factor = metadata.find<float>(key(family, "rope.scaling.factor")).value_or(0);
      scaling == "linear" && factor > 0) {
    rope.divisors.resize(rope.width / 2, 1);
    for (float& divisor : rope.divisors) divisor *= factor;
  }
  return rope;
}

// A GGUF file says which biases it has only by holding them.
void find_biases(const GgufReader& file, Architecture& model) {
  for (const auto& [part, names] : model.family->names) model.biased.insert(part);
  for (const auto& [id, slot] : weight_slots(model, Naming::gguf)) {
    if (id.bias && id.layer <= 0 && !file.tensors().contains(slot.tensor)) model.biased.erase(id.part);
  }
  model.biased.erase(Part::head);
}

Tensor reordered(const Architecture& model, WeightId id, const Tensor& weight, bool to_gguf) {
  const std::vector<int32_t> order = gguf_row_order(model, id);
  if (order.empty()) return weight;
  std::vector<int32_t> sources = order;
  for (int32_t theirs = 0; !to_gguf && theirs < std::ssize(order); ++theirs) sources[order[theirs]] = theirs;
  const Tensor index = Tensor::upload(weight.device(), sources);
  return gathered(weight, id.bias ? Selection{.columns = index} : Selection{.rows = index});
}

}  // namespace

void write_architecture(const Architecture& model, GgufMetadata& metadata) {
  const Family& family = *model.family;
  const LayerShape& layer = model.layers.front();
  const auto set = [&](std::string_view name, int64_t count) {
    metadata.set(key(family, name), static_cast<uint32_t>(count));
  };
  metadata.set("general.architecture", std::string(family.gguf_name));
  set("vocab_size", model.vocabulary);
  set("context_length", model.context);
  set("embedding_length", model.width);
  set("block_count", model.layer_count());
  set("feed_forward_length", layer.mlp_width);
  set("attention.head_count", layer.heads);
  set("attention.head_count_kv", layer.key_heads);
  set("attention.key_length", layer.head_size);
  set("attention.value_length", layer.head_size);
  metadata.set(epsilon_key(family), model.norm_epsilon);
  if (layer.rope.width > 0) {
    set("rope.dimension_count", layer.rope.width);
    metadata.set(key(family, "rope.freq_base"), layer.rope.base);
  }
}

Architecture read_architecture(const GgufReader& file, const std::string& source) {
  const GgufMetadata& metadata = file.metadata();
  const Family& family = find_family(&Family::gguf_name, metadata.get<std::string>("general.architecture"), source);
  const auto get = [&](std::string_view name) -> int64_t { return metadata.get<uint32_t>(key(family, name)); };
  const auto get_or = [&](std::string_view name, int64_t fallback) -> int64_t {
    return metadata.find<uint32_t>(key(family, name)).value_or(fallback);
  };
  const auto embedding = file.tensors().find("token_embd.weight");
  Architecture model{.family = &family,
                     .vocabulary = embedding != file.tensors().end() ? embedding->second.rows : 0,
                     .width = get("embedding_length"),
                     .context = get("context_length"),
                     .norm_epsilon = metadata.get<float>(epsilon_key(family)),
                     .tied = !file.tensors().contains("output.weight")};
  LayerShape layer{.heads = get("attention.head_count"), .mlp_width = get("feed_forward_length")};
  layer.key_heads = get_or("attention.head_count_kv", layer.heads);
  layer.head_size = get_or("attention.key_length", model.width / std::max<int64_t>(layer.heads, 1));
  if (!family.names.contains(Part::positions)) layer.rope = read_rope(file, family, layer.head_size, source);
  if (get("block_count") <= limits::kLayers) model.layers.assign(get("block_count"), layer);
  check_architecture(model, source);
  find_biases(file, model);
  return model;
}

std::vector<int32_t> gguf_row_order(const Architecture& model, WeightId id) {
  if (!model.family->gguf_interleaves_pairs || (id.part != Part::query && id.part != Part::key)) return {};
  const auto size = static_cast<int32_t>(model.layers[id.layer].head_size);
  std::vector<int32_t> order(model.shape({id.part, id.layer}).rows);
  for (int32_t theirs = 0; theirs < std::ssize(order); ++theirs) {
    order[theirs] = theirs / size * size + theirs % size / 2 + theirs % 2 * size / 2;
  }
  return order;
}

Tensor to_gguf_order(const Architecture& model, WeightId id, const Tensor& weight) {
  return reordered(model, id, weight, true);
}

Tensor from_gguf_order(const Architecture& model, WeightId id, const Tensor& weight) {
  return reordered(model, id, weight, false);
}

}  // namespace headwise
