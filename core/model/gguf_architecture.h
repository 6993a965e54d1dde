#pragma once

#include "core/formats/gguf.h"
#include "core/model/architecture.h"
#include "kernels/tensor.h"

// How llama.cpp describes a model, in both directions.
namespace headwise {

// The tensor that holds Rope::divisors, where there are any.
constexpr const char* kRopeDivisorsTensor = "rope_freqs.weight";

void write_architecture(const Architecture& model, GgufMetadata& metadata);
Architecture read_architecture(const GgufReader& file, const std::string& source);

// Between our order of a weight's rows and llama.cpp's.
Tensor to_gguf_order(const Architecture& model, WeightId id, const Tensor& weight);
Tensor from_gguf_order(const Architecture& model, WeightId id, const Tensor& weight);
// Which of our rows each row of the file is. Empty if the two orders agree.
std::vector<int32_t> gguf_row_order(const Architecture& model, WeightId id);

}  // namespace headwise
