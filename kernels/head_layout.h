#pragma once

#include "kernels/numbers.h"

namespace headwise {

// Attention works on heads split apart, one vector to a row, in the order window, key head, position, member.
// The members are the query heads that share a key head, so one product serves them all. Keys and values have one.
struct HeadLayout {
  int64_t length;
  int64_t key_heads;
  int64_t members;

  HEADWISE_SHARED int64_t heads() const { return key_heads * members; }
  HEADWISE_SHARED int64_t row(int64_t token, int64_t key_head, int64_t member) const {
    return ((token / length * key_heads + key_head) * length + token % length) * members + member;
  }
  HEADWISE_SHARED int64_t position(int64_t row) const { return row / members % length; }
  HEADWISE_SHARED int64_t head(int64_t row) const {
    return row / members / length % key_heads * members + row % members;
  }
  HEADWISE_SHARED HeadLayout of_keys() const { return {length, key_heads, 1}; }
};

}  // namespace headwise
