#include "core/profile/sensitivities.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/network/output_head.h"
#include "kernels/distributions.h"
#include "kernels/elementwise.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

// The time that a token takes backward, in units of its time forward.
constexpr double kHeadWork = 2.5;
constexpr double kBackwardWork = 2.7;

std::vector<float> divided(std::vector<float> values, double divisor) {
  for (float& value : values) value = static_cast<float>(value / divisor);
  return values;
}

// Another text will hold about as many new words as this one holds words that it uses once (Good and Turing).
std::vector<float> word_frequencies(const Windows& windows, int64_t vocabulary) {
  std::vector<float> counts(vocabulary);
  for (const Token token : windows.tokens) ++counts[token];
  const float unseen = static_cast<float>(std::ranges::count(counts, 1)) / (1 + std::ranges::count(counts, 0));
  std::ranges::replace(counts, 0.F, std::min(unseen, 1.F));
  return divided(counts, windows.size());
}

class GradientPass {
 public:
  GradientPass(const Weights& weights, const Windows& windows, const Compute& compute, Stage& stage)
      : weights_(weights), model_(weights.architecture()), windows_(windows), compute_(compute), stage_(stage) {}

  Sensitivities run(uint32_t seed, const GradientSinks& sinks) && {
    std::vector<Stream> boundaries{embed(weights_, windows_, compute_)};
    for (int layer = 0; layer < model_.layer_count(); ++layer) {
      boundaries.push_back(forward(weights_, boundaries.back(), layer + 1, compute_, stage_));
    }
    gradients_ = std::move(boundaries.back());
    const Hessian head = back_through_head(seed);
    for (int layer = model_.layer_count() - 1; layer >= 0; --layer) {
      boundaries.pop_back();
      back_through_block(layer, boundaries.back(), sinks);
    }
    settle_embedding(head);
    return std::move(result_);
  }

 private:
  // Turns the last stream into its gradient.
  Hessian back_through_head(uint32_t seed) {
    const OutputHead head(weights_, compute_);
    HessianSum hessian(compute_.device, model_.width, windows_.length);
    const Tensor word_doubts = Tensor::zeros(compute_.device, 1, model_.vocabulary);
    for (Stream::Batch& batch : gradients_.batches) {
      const Tensor stream = batch.rows.get();
      const Tensor states = head.states(stream);
      const Tensor gradient = Tensor::zeros(compute_.device, stream.rows(), stream.columns());
      const Tensor token_doubts(compute_.device, 1, stream.rows());
      for (int64_t row = 0; row < stream.rows(); row += head.tile_rows()) {
        const int64_t count = std::min(head.tile_rows(), stream.rows() - row);
        const FisherDraw draw = draw_fisher_gradient(head.logits(states.slice_rows(row, count)), seed,
                                                     batch.first_token + row, compute_.type);
        head.add_stream_gradient(stream.slice_rows(row, count), draw.gradient, gradient.slice_rows(row, count));
        copy(draw.token_doubts, token_doubts.slice_columns(row, count));
        add(word_doubts, draw.word_doubts);
        stage_.advance(kHeadWork * head_work(model_) * count);
      }
      hessian.add(states, token_doubts.download());
      batch.rows = compute_.parking.park(gradient);
    }
    keep_rows(model_.head(), word_doubts);
    return hessian.mean();
  }

  void back_through_block(int layer, const Stream& inputs, const GradientSinks& sinks) {
    Device& device = compute_.device;
    const Block block(weights_, layer, windows_.length, compute_);
    std::map<WeightId, Tensor> row_powers;
    std::map<WeightId, Tensor> row_sums;
    std::map<WeightId, HessianSum> hessians;
    std::map<WeightId, HessianSum> covariances;
    for (const WeightId id : model_.matrices(layer)) {
      const Shape shape = model_.shape(id);
      const Tensor squares = row_squares(converted(weights_.load(device, id), NumberType::f32));
      row_powers[id] = Tensor::upload(device, divided(squares.download(), shape.columns));
      row_sums[id] = Tensor::zeros(device, 1, shape.rows);
      if (sinks.hessians) hessians.try_emplace(hessian_owner(id), device, shape.columns, windows_.length);
      if (sinks.covariances) covariances.try_emplace(id, device, shape.rows, windows_.length);
    }

    for (size_t index = 0; index < inputs.batches.size(); ++index) {
      const Activations activations = block.activations(inputs.batches[index].rows.get());
      ParkedTensor& gradient = gradients_.batches[index].rows;
      const BlockGradients gradients = block.backward(activations, gradient.get());
      gradient = compute_.parking.park(gradients.input);

      const int64_t tokens = activations.input().rows();
      const std::vector<float> mask = all_but_first_tokens(tokens);
      const Tensor later = Tensor::upload(device, mask);
      std::map<WeightId, Tensor> token_weights;
      for (const auto& [part, output] : gradients.outputs) {
        const WeightId id{part, layer};
        add(row_sums[id], column_squares(output, later));
        const Tensor share = row_squares(output, row_powers[id]);
        if (sinks.covariances) covariances.at(id).add(output, mask);
        if (const auto [sum, is_new] = token_weights.emplace(hessian_owner(id), share); !is_new)
          add(sum->second, share);
      }
      for (const auto& [owner, sum] : token_weights) {
        const std::vector<float> weights = sum.download();
        result_.tokens[owner].insert(result_.tokens[owner].end(), weights.begin(), weights.end());
        if (sinks.hessians) hessians.at(owner).add(activations.read_by(owner.part), weights);
      }
      stage_.advance(kBackwardWork * block_work(model_, layer) * tokens);
    }

    for (const auto& [id, sum] : row_sums) keep_rows(id, sum);
    for (const auto& [owner, sum] : hessians) sinks.hessians(owner, sum.mean());
    for (const auto& [id, sum] : covariances) sinks.covariances(id, sum.mean().matrix);
  }

  // A row of the embedding costs its token's frequency times E G E', where G is the covariance of the gradient there.
  void settle_embedding(const Hessian& head) {
    HessianSum covariance(compute_.device, model_.width, windows_.length);
    for (const Stream::Batch& batch : gradients_.batches) {
      const Tensor gradient = batch.rows.get();
      covariance.add(gradient, std::vector<float>(gradient.rows(), 1));
    }
    const WeightId embedding{Part::embedding};
    std::vector<float>& rows = result_.rows[embedding];
    if (model_.tied) {
      // The model's doubts about a word stand in for its frequency, so that one Hessian serves both uses.
      const double doubt = std::max(std::accumulate(rows.begin(), rows.end(), 0.0), 1e-30);
      rows = divided(rows, doubt);
      result_.outer_hessians[embedding] = HostHessian::from(mixed(covariance.mean(), head, doubt));
      return;
    }
    rows = word_frequencies(windows_, model_.vocabulary);
    result_.outer_hessians[embedding] = HostHessian::from(covariance.mean());
    result_.outer_hessians[model_.head()] = HostHessian::from(head);
  }

  std::vector<float> all_but_first_tokens(int64_t tokens) const {
    std::vector<float> mask(tokens, 1);
    for (int64_t token = 0; token < tokens; token += windows_.length) mask[token] = 0;
    return mask;
  }

  void keep_rows(WeightId id, const Tensor& sums) {
    if (!std::isfinite(peak(sums))) {
      throw Error("the gradient at the weight '{}' is not finite; check that the model runs in transformers",
                  name_of(id));
    }
    result_.rows[id] = divided(sums.download(), windows_.size());
  }

  const Weights& weights_;
  const Architecture& model_;
  const Windows& windows_;
  const Compute& compute_;
  Stage& stage_;
  Stream gradients_;
  Sensitivities result_;
};

}  // namespace

WeightId hessian_owner(WeightId matrix) {
  return matrix.part == Part::gate ? WeightId{Part::up, matrix.layer} : matrix;
}

Sensitivities measure_sensitivities(const Weights& weights, const Windows& windows, uint32_t seed,
                                    const Compute& compute, const Progress& progress, const GradientSinks& sinks) {
  const Architecture& model = weights.architecture();
  Stage stage(progress, "Measuring sensitivity",
              ((1 + kBackwardWork) * blocks_work(model) + kHeadWork * head_work(model)) * windows.size());
  Sensitivities result = GradientPass(weights, windows, compute, stage).run(seed, sinks);
  stage.finish();
  return result;
}

Record to_record(const Sensitivities& sensitivities) {
  Record record;
  for (const auto& [id, rows] : sensitivities.rows) record.arrays[name_of(id) + ".rows"] = rows;
  for (const auto& [id, tokens] : sensitivities.tokens) record.arrays[name_of(id) + ".tokens"] = tokens;
  for (const auto& [id, hessian] : sensitivities.outer_hessians) {
    record.arrays[name_of(id) + ".hessian"] = hessian.matrix;
    record.arrays[name_of(id) + ".diagonal"] = hessian.diagonal;
  }
  return record;
}

Sensitivities sensitivities_from(Record record, const Architecture& model) {
  Sensitivities result;
  for (const WeightId id : model.matrices()) {
    const auto take = [&](const char* what) { return std::move(record.arrays[name_of(id) + what]); };
    result.rows[id] = take(".rows");
    if (!id.in_block()) {
      result.outer_hessians[id] = {take(".hessian"), take(".diagonal")};
    } else if (hessian_owner(id) == id) {
      result.tokens[id] = take(".tokens");
    }
  }
  return result;
}

}  // namespace headwise
