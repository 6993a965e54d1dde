#include "kernels/attention.h"

#include <algorithm>
#include <cmath>

#include "kernels/bodies/kernel.h"
#include "kernels/products.h"

namespace headwise {
namespace {

// A run of queries, in each of a run of (window, key head) pairs, with the keys up to its last query.
struct Tile {
  HeadLayout layout;
  int64_t first_pair;
  int64_t pairs;
  int64_t first_position;
  int64_t positions;
  int64_t past = 0;
  int64_t key_length = layout.length;

  int64_t query_rows() const { return positions * layout.members; }
  int64_t key_rows() const { return past + first_position + positions; }

  Operand queries(const Tensor& all) const {
    return {all.slice_rows((first_pair * layout.length + first_position) * layout.members, query_rows()),
            layout.length * layout.members * all.columns()};
  }
  Operand keys(const Tensor& all) const {
    return {all.slice_rows(first_pair * key_length, key_rows()), key_length * all.columns()};
  }
  Tensor score_rows(const Tensor& scratch) const { return scratch.reshaped(pairs * query_rows(), key_rows()); }
  Operand scores(const Tensor& scratch) const {
    return {scratch.reshaped(query_rows(), key_rows()), query_rows() * key_rows()};
  }
};

// Cuts attention into tiles that skip most of the masked half and whose scores stay in the cache.
class Tiling {
 public:
  explicit Tiling(const Heads& heads) : heads_(heads) {
    const HeadLayout& layout = heads.layout;
    Device& device = heads.queries.device();
    const int64_t positions = std::min(kPositions, layout.length);
    const int64_t scores_per_pair = positions * layout.members * heads.key_length;
    const int64_t all_pairs = heads.keys.rows() / heads.key_length;
    const int64_t pairs = std::min(all_pairs, ceil_div(device.traits().attention_scores, 2 * scores_per_pair) * 2);
    for (int64_t pair = 0; pair < all_pairs; pair += pairs) {
      for (int64_t position = 0; position < layout.length; position += positions) {
        tiles_.push_back({layout, pair, std::min(pairs, all_pairs - pair), position,
                          std::min(positions, layout.length - position), heads.past, heads.key_length});
      }
    }
    scores_ = Tensor(device, 1, pairs * scores_per_pair);
    probabilities_ = Tensor(device, 1, pairs * scores_per_pair, heads.queries.type());
  }

  const std::vector<Tile>& tiles() const { return tiles_; }
  // Free for other use once the probabilities are made.
  const Tensor& scratch() const { return scores_; }

  const Tensor& probabilities(const Tile& tile) const {
    multiply(tile.queries(heads_.queries), transposed(tile.keys(heads_.keys)), tile.scores(scores_),
             {.batches = tile.pairs});
    scores_.device().run({SoftmaxKernel{.scores = tile.score_rows(scores_).view(),
                                        .probabilities = tile.score_rows(probabilities_).view(),
                                        .tile = {tile.positions, 1, tile.layout.members},
                                        .first_position = tile.past + tile.first_position,
                                        .scale = heads_.score_scale}},
                         tile.pairs * tile.query_rows());
    return probabilities_;
  }

 private:
  static constexpr int64_t kPositions = 64;

  const Heads& heads_;
  std::vector<Tile> tiles_;
  Tensor scores_;
  Tensor probabilities_;
};

void move_heads(const Tensor& joined, const Tensor& split, HeadLayout layout, const Tensor& rotation, bool joining) {
  expect(joined.size() == split.size() && joined.rows() % layout.length == 0, "whole windows of heads");
  expect(!rotation || rotation.rows() >= layout.length, "a rotation for each position");
  joined.device().run({MoveHeadsKernel{joined.view(), split.view(), rotation.view(), layout, joining, 0}},
                      joined.rows());
}

}  // namespace

Tensor rotation_table(Device& device, std::span<const float> frequencies, int64_t length) {
  std::vector<float> table;
  for (int64_t position = 0; position < length; ++position) {
    for (const float frequency : frequencies) table.push_back(std::cos(static_cast<float>(position) * frequency));
    for (const float frequency : frequencies) table.push_back(std::sin(static_cast<float>(position) * frequency));
  }
  return Tensor::upload(device, table, length);
}

Tensor split_heads(const Tensor& joined, HeadLayout layout, const Tensor& rotation) {
  Tensor split(joined.device(), joined.rows() * layout.heads(), joined.columns() / layout.heads(), joined.type());
  move_heads(joined, split, layout, rotation, false);
  return split;
}

void split_heads_into(const Tensor& joined, const Tensor& split, HeadLayout layout, int64_t first_position,
                      const Tensor& rotation) {
  expect(first_position + joined.rows() <= layout.length && split.size() == layout.length * joined.columns(),
         "room in the window");
  joined.device().run({MoveHeadsKernel{joined.view(), split.view(), rotation.view(), layout, false, first_position}},
                      joined.rows());
}

void join_heads(const Tensor& split, const Tensor& joined, HeadLayout layout, const Tensor& rotation) {
  move_heads(joined, split, layout, rotation, true);
}

Tensor attend(const Heads& heads) {
  Tensor output(heads.queries.device(), heads.queries.rows(), heads.values.columns(), heads.queries.type());
  const Tiling tiling(heads);
  for (const Tile& tile : tiling.tiles()) {
    multiply(tile.scores(tiling.probabilities(tile)), tile.keys(heads.values), tile.queries(output),
             {.batches = tile.pairs});
  }
  return output;
}

Heads attention_gradients(const Heads& heads, const Tensor& output_gradient) {
  Device& device = output_gradient.device();
  Heads gradients = heads;
  gradients.queries = Tensor(device, heads.queries.rows(), heads.queries.columns(), heads.queries.type());
  gradients.keys = Tensor::zeros(device, heads.keys.rows(), heads.keys.columns());
  gradients.values = Tensor::zeros(device, heads.values.rows(), heads.values.columns());
  const Tiling tiling(heads);
  for (const Tile& tile : tiling.tiles()) {
    const ProductOptions assign{.batches = tile.pairs};
    const ProductOptions accumulate{.accumulate = true, .batches = tile.pairs};
    const Tensor& weights = tiling.probabilities(tile);
    multiply(transposed(tile.scores(weights)), tile.queries(output_gradient), tile.keys(gradients.values), accumulate);
    multiply(tile.queries(output_gradient), transposed(tile.keys(heads.values)), tile.scores(tiling.scratch()), assign);
    device.run({SoftmaxBackwardKernel{tile.score_rows(weights).view(), tile.score_rows(tiling.scratch()).view(),
                                      heads.score_scale}},
               tile.pairs * tile.query_rows());
    multiply(tile.scores(weights), tile.keys(heads.keys), tile.queries(gradients.queries), assign);
    multiply(transposed(tile.scores(weights)), tile.queries(heads.queries), tile.keys(gradients.keys), accumulate);
  }
  return gradients;
}

Tensor attention_scores(const Heads& heads) {
  const Tile whole{heads.layout, 0, heads.keys.rows() / heads.layout.length, 0, heads.layout.length};
  Tensor scores(heads.queries.device(), heads.queries.rows(), heads.layout.length);
  multiply(whole.queries(heads.queries), transposed(whole.keys(heads.keys)), whole.scores(scores),
           {.batches = whole.pairs});
  return scores;
}

}  // namespace headwise
