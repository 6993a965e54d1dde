#include "core/jobs/evaluate.h"

#include <algorithm>

#include "core/model/model.h"
#include "core/profile/profiler.h"
#include "core/text/text_file.h"

namespace headwise {
namespace {

struct OpenModel {
  OpenModel(const std::string& name, const Progress& progress)
      : location(locate_model(name, ModelFiles::weights, progress)),
        weights(open_weights(location)),
        tokenizer(open_vocabulary(location)) {
    check_vocabulary_fits(tokenizer.vocabulary(), weights->architecture(), location);
  }

  Windows windows(std::string_view text, int64_t length) const {
    if (length > weights->architecture().context) {
      throw Error("{} reads at most {} tokens at once; lower --context", location.name,
                  weights->architecture().context);
    }
    return cut_windows(tokenizer.encode(text, SpecialTokens::as_text), length, tokenizer.vocabulary());
  }

  ModelLocation location;
  std::unique_ptr<Weights> weights;
  Tokenizer tokenizer;
};

}  // namespace

EvaluateReport evaluate_model(const EvaluateRequest& request, Machine& machine, const Progress& progress) {
  const std::string text = read_text_file(request.text);
  const OpenModel model(request.model, progress);
  const int64_t length = request.context.value_or(window_length(model.weights->architecture()));
  Windows windows = model.windows(text, length);
  if (windows.count() == 0) {
    throw Error("{} is shorter than one window of {} tokens; give more text or lower --context", request.text.string(),
                length);
  }
  std::optional<OpenModel> reference;
  if (request.reference) {
    reference.emplace(*request.reference, progress);
    if (reference->weights->architecture().vocabulary != model.weights->architecture().vocabulary ||
        reference->windows(text, length).tokens != windows.tokens) {
      throw Error(
          "{} and {} have different vocabularies, so their predictions cannot be compared; give the model's "
          "own original as --reference",
          request.model, *request.reference);
    }
  }
  windows.tokens.resize(std::min(windows.count(), request.windows) * length);
  return {.score = evaluate(*model.weights, reference ? reference->weights.get() : nullptr, windows,
                            machine.compute().in_f32(), progress, "Scoring"),
          .context = length,
          .windows = windows.count()};
}

std::vector<Token> tokenize_file(const std::string& model, const Path& text, const Progress& progress) {
  const std::string content = read_text_file(text);
  return Tokenizer(open_vocabulary(locate_model(model, ModelFiles::tokenizer, progress))).encode(content);
}

}  // namespace headwise
