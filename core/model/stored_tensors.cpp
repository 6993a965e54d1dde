#include "core/model/stored_tensors.h"

#include <format>

#include "core/model/family.h"

namespace headwise {
namespace {

std::string tensor_name(const Family& family, WeightId id, Naming naming) {
  const bool gguf = naming == Naming::gguf;
  const TensorNames& names = family.names.at(id.part);
  return std::format("{}{}.{}",
                     id.in_block() ? std::format("{}{}.", gguf ? "blk." : family.folder_block, id.layer) : "",
                     gguf ? names.gguf : names.folder, id.bias ? "bias" : "weight");
}

}  // namespace

std::vector<StoredTensor> stored_tensors(const Architecture& model, Naming naming) {
  std::vector<StoredTensor> tensors;
  std::map<std::string, size_t> indices;
  for (const WeightId id : model.weights()) {
    const Shape shape = model.shape(id);
    const auto [entry, is_new] = indices.emplace(tensor_name(*model.family, id, naming), tensors.size());
    if (is_new) {
      tensors.push_back({entry->first, {id}, shape});
      continue;
    }
    StoredTensor& fused = tensors[entry->second];
    fused.parts.push_back(id);
    if (id.is_vector()) {
      fused.shape.columns += shape.columns;
    } else {
      fused.shape.rows += shape.rows;
    }
  }
  return tensors;
}

bool is_transposed_in_folder(const Architecture& model, WeightId id) {
  return model.family->folder_transposes_blocks && id.in_block() && id.is_matrix();
}

std::vector<int64_t> folder_shape(const Architecture& model, const StoredTensor& tensor) {
  const auto [rows, columns] = tensor.shape;
  if (tensor.parts.front().is_vector()) return {columns};
  return is_transposed_in_folder(model, tensor.parts.front()) ? std::vector{columns, rows} : std::vector{rows, columns};
}

std::map<WeightId, Slot> weight_slots(const Architecture& model, Naming naming) {
  std::map<WeightId, Slot> slots;
  for (const StoredTensor& tensor : stored_tensors(model, naming)) {
    int64_t first = 0;
    for (const WeightId id : tensor.parts) {
      slots[id] = {tensor.name, first};
      first += id.is_vector() ? model.shape(id).columns : model.shape(id).rows;
    }
  }
  return slots;
}

}  // namespace headwise
