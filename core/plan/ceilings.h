#pragma once

#include <string>
#include <vector>

#include "core/model/architecture.h"

namespace headwise {

// Of a weight that is stored in `bytes`. A token reads one row of a table that is only looked up, and all of the rest.
int64_t bytes_read_per_token(const Architecture& model, WeightId id, int64_t bytes);

// Keys and values at 16 bits.
int64_t kv_cache_bytes(const Architecture& model, int64_t tokens);

// A device's memory bandwidth over the bytes that a token reads. It bounds one user's speed; it does not forecast it.
struct Ceiling {
  std::string device;
  double gigabytes_per_second;
  double tokens_per_second;
};

std::vector<Ceiling> ceilings(int64_t bytes_per_token);

}  // namespace headwise
