#include "core/methods/joint_scores.h"

#include <Eigen/Cholesky>

#include <map>

#include "kernels/elementwise.h"
#include "kernels/products.h"

namespace headwise {
namespace {

using Square = Eigen::MatrixXd;
using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Tensor upload(Device& device, const Square& square) {
  const RowMajorFloats floats = square.cast<float>();
  return Tensor::upload(device, std::span(floats.data(), floats.size()), floats.rows());
}

// The mean of R C R' over the turns R that RoPE puts between a query and the keys that it sees.
class MeanTurn {
 public:
  MeanTurn(const LayerShape& shape, int64_t length) : partners_(shape.head_size) {
    const std::vector<float> frequencies = shape.rope.frequencies();
    const int64_t pairs = std::ssize(frequencies);
    Square cosines = Square::Ones(length, shape.head_size);
    Square sines = Square::Zero(length, shape.head_size);
    for (int64_t i = 0; i < shape.head_size; ++i) {
      partners_[i] = i < 2 * pairs ? (i + pairs) % (2 * pairs) : i;
      for (int64_t distance = 0; i < 2 * pairs && distance < length; ++distance) {
        const double angle = static_cast<double>(frequencies[i % pairs]) * distance;
        cosines(distance, i) = std::cos(angle);
        sines(distance, i) = i < pairs ? -std::sin(angle) : std::sin(angle);
      }
    }
    const Eigen::VectorXd shares = Eigen::VectorXd::LinSpaced(length, length, 1) / (length * (length + 1) / 2.0);
    straight_ = cosines.transpose() * shares.asDiagonal() * cosines;
    half_crossed_ = cosines.transpose() * shares.asDiagonal() * sines;
    crossed_ = sines.transpose() * shares.asDiagonal() * sines;
  }

  // `direction` is 1 for queries as a key sees them, and -1 for keys as a query does.
  Square operator()(const Square& moment, double direction) const {
    const auto all = Eigen::placeholders::all;
    return straight_.cwiseProduct(moment) + crossed_.cwiseProduct(moment(partners_, partners_)) +
           direction * (half_crossed_.cwiseProduct(moment(all, partners_)) +
                        half_crossed_.transpose().cwiseProduct(moment(partners_, all)));
  }

 private:
  std::vector<Eigen::Index> partners_;
  Square straight_, half_crossed_, crossed_;
};

// Of one head's queries or keys v and their rounded form u: the means of u u' and u v'.
struct Moments {
  Square own;
  Square cross;
};

// It takes a query and a key to be of independent tokens, which makes the error a function of small matrices.
class JointRounding {
 public:
  JointRounding(const ScoreMatrix& queries, const ScoreMatrix& keys, const ScoreInputs& inputs)
      : queries_(queries),
        keys_(keys),
        members_(inputs.shape.heads / inputs.shape.key_heads),
        turn_(inputs.shape, inputs.window_length) {
    const int64_t width = inputs.mean.size();
    outer_product_ = Tensor(inputs.mean.device(), width + 1, width + 1);
    copy(inputs.outer_product, outer_product_.slice_rows(0, width).slice_columns(0, width));
    copy(inputs.mean, outer_product_.slice_rows(width, 1).slice_columns(0, width));
    copy(Tensor::upload(inputs.mean.device(), std::array{1.F}), outer_product_.diagonal().slice_rows(width, 1));
    mirror_lower_triangle(outer_product_);
  }

  // Both return whether they lowered the error.
  bool improve_key(int64_t key) const {
    Moments readers = moments_of(queries_, key * members_);
    for (int64_t member = 1; member < members_; ++member) {
      const Moments more = moments_of(queries_, key * members_ + member);
      readers = {readers.own + more.own, readers.cross + more.cross};
    }
    return improve(keys_, key, {turn_(readers.own, 1), turn_(readers.cross, 1)});
  }

  bool improve_query(int64_t head) const {
    const Moments key = moments_of(keys_, head / members_);
    return improve(queries_, head, {turn_(key.own, -1), turn_(key.cross, -1)});
  }

 private:
  Moments moments_of(const Tensor& rounded, const Tensor& original) const {
    const Tensor half = product(rounded, outer_product_);
    const auto with = [&](const Tensor& rows) -> Square {
      return RowMajorFloats::Map(product(half, transposed(rows)).download().data(), rows.rows(), rows.rows())
          .cast<double>();
    };
    return {with(rounded), with(original)};
  }

  Moments moments_of(const ScoreMatrix& side, int64_t head) const {
    return moments_of(side.draft(head).rows, side.original(head));
  }

  // The mean squared error of the scores, less what rounding cannot change.
  static double error_of(const Moments& side, const Moments& other) {
    return side.own.cwiseProduct(other.own).sum() - 2 * side.cross.cwiseProduct(other.cross).sum();
  }

  bool improve(const ScoreMatrix& side, int64_t head, const Moments& other) const {
    // The ridge keeps a direction that the other side hardly uses as it was.
    const Square ridge =
        (1e-3 * other.own.diagonal().mean() + 1e-30) * Square::Identity(other.own.rows(), other.own.cols());
    const Tensor original = side.original(head);
    Device& device = original.device();
    const Tensor target = product(upload(device, (other.own + ridge).llt().solve(other.cross + ridge)), original);
    const ScoreMatrix::Draft draft = side.round(head, target, upload(device, other.own));
    const bool is_better = error_of(moments_of(draft.rows, original), other) < error_of(moments_of(side, head), other);
    if (is_better) side.accept(head, draft);
    return is_better;
  }

  const ScoreMatrix& queries_;
  const ScoreMatrix& keys_;
  int64_t members_;
  MeanTurn turn_;
  Tensor outer_product_;
};

}  // namespace

void round_scores_jointly(const ScoreMatrix& queries, const ScoreMatrix& keys, std::span<const int64_t> positional,
                          const ScoreInputs& inputs, const Progress& progress) {
  constexpr int kMostRounds = 3;
  const JointRounding joint(queries, keys, inputs);
  std::map<int64_t, std::vector<int64_t>> heads_by_key;
  for (const int64_t head : positional)
    heads_by_key[head / (inputs.shape.heads / inputs.shape.key_heads)].push_back(head);
  for (const auto& [key, heads] : heads_by_key) {
    bool is_falling = true;
    for (int round = 0; round < kMostRounds && is_falling; ++round) {
      is_falling = joint.improve_key(key);
      for (const int64_t head : heads) is_falling = joint.improve_query(head) || is_falling;
      progress.throw_if_stopped();
    }
  }
}

}  // namespace headwise
