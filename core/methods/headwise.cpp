#include "core/methods/headwise.h"

namespace headwise {

void write_rounded(const SourceModel& model, Profiler& profiler, const Plan& plan, Device& device, AtomicFile& file,
                   const Progress& progress) {
  CostModel& costs = profiler.cost_model();
  const bool balanced = !profiler.profile().costs.balance.empty();
  write_gguf(
      {model.name, model.architecture(), model.tokenizer.vocabulary(), balanced}, costs.weights(), plan.formats,
      [&](WeightId matrix, const Tensor& rows, const Grid& grid) { return costs.round(matrix, rows, grid).blocks; },
      device, file, progress);
}

}  // namespace headwise
