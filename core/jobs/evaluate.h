#pragma once

#include "core/eval/score.h"
#include "core/jobs/machine.h"

namespace headwise {

struct EvaluateRequest {
  std::string model;
  std::optional<std::string> reference;
  Path text;
  std::optional<int64_t> context;  // The length of a window.
  int64_t windows = 16;            // At most.
};

struct EvaluateReport {
  Score score;
  int64_t context = 0;
  int64_t windows = 0;
};

// In f32, on the windows that llama-perplexity would score. Each model is a folder, a hub id or a GGUF file.
EvaluateReport evaluate_model(const EvaluateRequest& request, Machine& machine, const Progress& progress);

// With no begin token added.
std::vector<Token> tokenize_file(const std::string& model, const Path& text, const Progress& progress);

}  // namespace headwise
