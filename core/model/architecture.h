#pragma once

#include <set>
#include <vector>

#include "core/model/weight_id.h"

namespace headwise {

struct Family;

struct Rope {
  float base = 0;
  int64_t width = 0;  // How many of a head's elements turn. None, in a model with learned positions.
  // What each pair's frequency is divided by, to stretch the context. Empty if it is not stretched.
  std::vector<float> divisors;

  std::vector<float> frequencies() const;
};

struct LayerShape {
  int64_t heads = 0;
  int64_t key_heads = 0;
  int64_t head_size = 0;
  int64_t mlp_width = 0;
  Rope rope;
};

struct Shape {
  int64_t rows = 0;
  int64_t columns = 0;

  int64_t size() const { return rows * columns; }
};

// One model's sizes and options. What its whole family shares is in `family`.
struct Architecture {
  const Family* family = nullptr;
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t context = 0;
  float norm_epsilon = 0;
  bool tied = false;  // The embedding serves as the head.
  std::set<Part> biased;
  std::vector<LayerShape> layers;

  int layer_count() const { return static_cast<int>(layers.size()); }
  bool has(WeightId id) const;
  // A matrix is [outputs, inputs], and a vector is one row.
  Shape shape(WeightId id) const;
  // Every weight and bias, in the order that a token meets them.
  std::vector<WeightId> weights() const;
  std::vector<WeightId> matrices() const;
  std::vector<WeightId> matrices(int layer) const;
  int64_t parameters() const;
  WeightId head() const { return {tied ? Part::embedding : Part::head}; }
};

}  // namespace headwise
