#pragma once

#include "kernels/head_layout.h"
#include "kernels/tensor.h"

namespace headwise {

// RoPE's cosines and sines for the first `length` positions. Element i of a head pairs with i + frequencies.size().
Tensor rotation_table(Device& device, std::span<const float> frequencies, int64_t length);

// From a row for each token to `layout`, and back. Joining undoes the rotation, which is also its gradient.
Tensor split_heads(const Tensor& joined, HeadLayout layout, const Tensor& rotation = {});
void join_heads(const Tensor& split, const Tensor& joined, HeadLayout layout, const Tensor& rotation = {});

// Splits some tokens into their places, from `first_position` on, in one window that is only partly filled.
void split_heads_into(const Tensor& joined, const Tensor& split, HeadLayout layout, int64_t first_position,
                      const Tensor& rotation = {});

// Split heads for any number of windows.
struct Heads {
  Tensor queries;
  Tensor keys;
  Tensor values;
  HeadLayout layout{};
  float score_scale = 0;
  // Where the queries go on from earlier tokens: how many there were, and the length of the keys' and values' window.
  int64_t past = 0;
  int64_t key_length = layout.length;
};

// Causal attention. The result is laid out like the queries.
Tensor attend(const Heads& heads);
Heads attention_gradients(const Heads& heads, const Tensor& output_gradient);

// Each query's unscaled f32 score for every key of its window, later ones included.
Tensor attention_scores(const Heads& heads);

}  // namespace headwise
