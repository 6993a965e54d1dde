#pragma once

#include "kernels/numbers.h"

namespace headwise {

// Rows of numbers in a device's memory, as kernels and libraries see them.
struct View {
  void* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;
  NumberType type = NumberType::f32;

  template <class T = float>
  HEADWISE_SHARED T* row(int64_t index = 0) const {
    return static_cast<T*>(data) + index * stride;
  }
  HEADWISE_SHARED bool present() const { return data != nullptr; }

  // Calls `use` with a typed pointer to a row of activations, which are f32 or bf16.
  template <class Use>
  HEADWISE_SHARED void with_row(int64_t index, Use use) const {
    if (type == NumberType::f32) {
      use(row<float>(index));
    } else {
      use(row<Bf16>(index));
    }
  }

  // The same for stored weights, which may also be f16.
  template <class Use>
  HEADWISE_SHARED void with_stored_row(int64_t index, Use use) const {
    if (type == NumberType::f16) {
      use(row<Half>(index));
    } else {
      with_row(index, use);
    }
  }

  // A row of the same number type as `like` points to.
  template <class T>
  HEADWISE_SHARED T* row_like(const T* /*like*/, int64_t index) const {
    return row<T>(index);
  }
};

}  // namespace headwise
