#include "kernels/cpu/bf16_products.h"

namespace headwise {

std::unique_ptr<Bf16Products> make_bf16_products() { return nullptr; }

}  // namespace headwise
