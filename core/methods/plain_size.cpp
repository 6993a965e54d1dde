#include "core/methods/plain_size.h"

#include "core/plan/ceilings.h"
#include "core/round/plain.h"

namespace headwise {

PlainSize plain_size(const Architecture& model, int code_bits, std::optional<int64_t> group) {
  PlainSize size;
  for (const WeightId id : model.weights()) {
    const Shape shape = model.shape(id);
    const int64_t bytes =
        code_bits < 16 && id.in_block() && id.is_matrix()
            ? plain_bytes(shape.rows, shape.columns, code_bits, plain_group_size(shape.columns, group))
            : shape.size() * size_of(NumberType::f16);
    size.bytes += bytes;
    size.bytes_per_token += bytes_read_per_token(model, id, bytes);
  }
  return size;
}

}  // namespace headwise
