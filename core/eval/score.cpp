#include "core/eval/score.h"

#include <algorithm>
#include <cmath>

#include "core/network/output_head.h"
#include "kernels/distributions.h"

namespace headwise {
namespace {

class Tally {
 public:
  explicit Tally(int64_t tokens_per_window) : tokens_per_window_(tokens_per_window) {}

  void add(const Comparison& token) {
    if (count_++ % tokens_per_window_ == 0) windows_.emplace_back();
    Score::Window& window = windows_.back();
    window.surprise += token.candidate_surprise;
    window.reference_surprise += token.reference_surprise;
    window.kl += token.kl;
    window.same_top += token.same_top;
    kl_squares_ += static_cast<double>(token.kl) * token.kl;
    if (count_ % tokens_per_window_ != 0) return;
    for (double* sum : {&window.surprise, &window.reference_surprise, &window.kl, &window.same_top})
      *sum /= tokens_per_window_;
  }

  Score score(bool with_reference) const {
    const double kl = mean(&Score::Window::kl);
    Score score{.windows = windows_, .tokens = count_, .perplexity = std::exp(mean(&Score::Window::surprise))};
    if (!std::isfinite(mean(&Score::Window::surprise) + mean(&Score::Window::reference_surprise) + kl)) {
      throw Error("the model's output is not finite, so its weights are damaged; download or export it again");
    }
    if (with_reference) {
      const auto n = static_cast<double>(count_);
      const double variance = std::max(kl_squares_ / n - kl * kl, 0.0);
      score.from_reference = {.reference_perplexity = std::exp(mean(&Score::Window::reference_surprise)),
                              .kl_mean = std::max(kl, 0.0),
                              .kl_error = std::sqrt(variance / std::max(n - 1, 1.0)),
                              .same_top = mean(&Score::Window::same_top)};
    }
    return score;
  }

 private:
  double mean(double Score::Window::* field) const {
    double sum = 0;
    for (const Score::Window& window : windows_) sum += window.*field;
    return sum / std::ssize(windows_);
  }

  int64_t tokens_per_window_;
  int64_t count_ = 0;
  std::vector<Score::Window> windows_;
  double kl_squares_ = 0;
};

}  // namespace

Score score(const Outcome& model, const Outcome* reference, const Windows& windows, int64_t first,
            const Compute& compute, Stage& stage) {
  const OutputHead head(model.weights, compute);
  const auto reference_head = reference ? std::optional(OutputHead(reference->weights, compute)) : std::nullopt;
  Tally tally(windows.length - 1 - first);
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
               const Progress& progress, const std::string& stage_name, Scored scored) {
  const int64_t first = scored == Scored::second_half ? windows.length / 2 : 0;
  const double share = 1 - static_cast<double>(first) / windows.length;
  const auto work = [&](const Weights* weights) {
    return weights ? blocks_work(weights->architecture()) + head_work(weights->architecture()) * share : 0;
  };
  Stage stage(progress, stage_name, (work(&model) + work(reference)) * windows.size());
  const Stream stream = forward(model, windows, compute, stage);
  const Stream reference_stream = reference ? forward(*reference, windows, compute, stage) : Stream();
  const Outcome original{reference ? *reference : model, reference_stream};
  Score result = score({model, stream}, reference ? &original : nullptr, windows, first, compute, stage);
  stage.finish();
  return result;
}

}  // namespace headwise
