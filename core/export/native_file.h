#pragma once

#include <functional>

#include "core/grids/packed_matrix.h"
#include "core/model/weights.h"
#include "core/text/vocabulary.h"

namespace headwise {

// A file's size is its header's, which no choice of widths changes, plus its weights'. The texts count as header.
int64_t native_header_bytes(const Architecture& model, const ModelTexts& texts);
// Of a weight that is not packed. Vectors are in F32, and the rest in 16 bits.
int64_t native_unpacked_bytes(const Architecture& model, WeightId id);

struct NativeDescription {
  const ModelTexts& texts;
  std::string_view method;
  std::function<bool()> keeps_basis;  // Asked once every matrix is packed.
};

// Returns nothing for a matrix that stays in 16 bits.
using MatrixPacker = std::function<std::optional<PackedMatrix>(WeightId matrix)>;

// Matrices go to `pack` in the model's order. The vectors are read last, since packing may change them.
void write_native(const NativeDescription& description, const Weights& weights, const MatrixPacker& pack,
                  Device& device, AtomicFile& file, const Progress& progress);

}  // namespace headwise
