#pragma once

#include <memory>

#include "kernels/device.h"

namespace headwise {

class Bf16Products {
 public:
  virtual ~Bf16Products() = default;
  virtual void multiply(const Product& product) = 0;
};

// Null where the processor has no bf16 instructions, or the build has no oneDNN.
std::unique_ptr<Bf16Products> make_bf16_products();

}  // namespace headwise
