#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/architecture.h"

namespace headwise {

enum class Naming { folder, gguf };

// A tensor in a file: one weight, or several fused. Matrices are stacked, and vectors are joined end to end.
struct StoredTensor {
  std::string name;  // In a folder, without the family's prefix.
  std::vector<WeightId> parts;
  Shape shape;
};

std::vector<StoredTensor> stored_tensors(const Architecture& model, Naming naming);

bool is_transposed_in_folder(const Architecture& model, WeightId id);
std::vector<int64_t> folder_shape(const Architecture& model, const StoredTensor& tensor);

// Where one weight lies: its tensor, and its first row there (for a vector, its first element).
struct Slot {
  std::string tensor;
  int64_t first;
};

std::map<WeightId, Slot> weight_slots(const Architecture& model, Naming naming);

}  // namespace headwise
