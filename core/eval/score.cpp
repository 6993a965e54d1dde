#include "core/eval/score.h"

#include <algorithm>
#include <cmath>

#include "core/network/output_head.h"
#include "kernels/distributions.h"

namespace headwise {
namespace {

class Tally {
 public:
  void add(const Comparison& token) {
    ++count_;
    surprise_ += token.candidate_surprise;
    reference_surprise_ += token.reference_surprise;
    kl_ += token.kl;
    kl_squares_ += static_cast<double>(token.kl) * token.kl;
    same_top_ += token.same_top;
  }

  Score score(bool with_reference) const {
    if (!std::isfinite(surprise_ + reference_surprise_ + kl_)) {
      throw Error("the model's output is not finite, so its weights are damaged; download or export it again");
    }
    const auto n = static_cast<double>(count_);
    Score score{.tokens = count_, .perplexity = std::exp(surprise_ / n)};
    if (with_reference) {
      const double variance = std::max(kl_squares_ / n - kl_ / n * (kl_ / n), 0.0);
      score.from_reference = {.reference_perplexity = std::exp(reference_surprise_ / n),
                              .kl_mean = std::max(kl_ / n, 0.0),
                              .kl_error = std::sqrt(variance / std::max(n - 1, 1.0)),
                              .same_top = same_top_ / n};
    }
    return score;
  }

 private:
  int64_t count_ = 0;
  double surprise_ = 0;
  double reference_surprise_ = 0;
  double kl_ = 0;
  double kl_squares_ = 0;
  double same_top_ = 0;
};

}  // namespace

Score score(const Outcome& model, const Outcome* reference, const Windows& windows, int64_t first,
            const Compute& compute, Stage& stage) {
  const OutputHead head(model.weights, compute);
  const auto reference_head = reference ? std::optional(OutputHead(reference->weights, compute)) : std::nullopt;
  Tally tally;
  for (size_t index = 0; index < model.stream.batches.size(); ++index) {
    const Stream::Batch& batch = model.stream.batches[index];
    const Tensor states = head.states(batch.rows.get());
    const Tensor reference_states =
        reference ? reference_head->states(reference->stream.batches[index].rows.get()) : Tensor();
    for (int64_t start = 0; start < states.rows(); start += windows.length) {
      // A window's last token has nothing to predict.
      const int64_t end = start + windows.length - 1;
      for (int64_t row = start + first; row < end; row += head.tile_rows()) {
        const int64_t count = std::min(head.tile_rows(), end - row);
        const Tensor logits = head.logits(states.slice_rows(row, count));
        const Tensor expected = reference ? reference_head->logits(reference_states.slice_rows(row, count)) : logits;
        const Tensor targets =
            Tensor::upload(compute.device, std::span(windows.tokens).subspan(batch.first_token + row + 1, count));
        for (const Comparison& token : compare_logits(expected, logits, targets)) tally.add(token);
        stage.advance(head_work(model.weights.architecture()) * count * (reference ? 2 : 1));
      }
    }
  }
  return tally.score(reference != nullptr);
}

Score evaluate(const Weights& model, const Weights* reference, const Windows& windows, const Compute& compute,
               const Progress& progress, const std::string& stage_name) {
  const auto work = [](const Weights* weights) {
    return weights ? blocks_work(weights->architecture()) + head_work(weights->architecture()) / 2 : 0;
  };
  Stage stage(progress, stage_name, (work(&model) + work(reference)) * windows.size());
  const Stream stream = forward(model, windows, compute, stage);
  const Stream reference_stream = reference ? forward(*reference, windows, compute, stage) : Stream();
  const Outcome original{reference ? *reference : model, reference_stream};
  Score result = score({model, stream}, reference ? &original : nullptr, windows, windows.length / 2, compute, stage);
  stage.finish();
  return result;
}

}  // namespace headwise
