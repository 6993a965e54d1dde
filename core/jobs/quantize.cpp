#include "core/jobs/quantize.h"

#include "core/jobs/outputs.h"
#include "core/methods/headwise.h"
#include "core/model/gguf_weights.h"

namespace headwise {

QuantizeReport quantize_model(const QuantizeRequest& request, Machine& machine, const Progress& progress) {
  AtomicFile file(request.output);
  const ModelLocation location = locate_model(request.model, ModelFiles::weights, progress);
  check_outputs_spare_inputs({request.output}, location, request.options.calibration_file);
  const SourceModel model(location);
  const Architecture& architecture = model.architecture();
  const GgufDescription description{model.name, architecture, model.tokenizer.vocabulary()};
  const int64_t header_bytes = gguf_header_bytes(description);

  // A plan without curves already shows whether the target and the disk will do.
  QuantizeReport report{.plan = Planner(architecture, header_bytes).plan(request.target)};
  file.reserve(report.plan.bytes);
  check_finite(model.weights, machine.device(), progress);

  Windows unseen;
  if (report.plan.rounds_anything()) {
    Profiler profiler(model, request.options, machine.cache_folder(), machine.compute(), progress);
    profiler.add_costs();
    const Profile& profile = profiler.profile();
    report.plan = Planner(architecture, header_bytes, profile.costs.curves).plan(request.target);
    report.balanced = !profile.costs.balance.empty();
    report.provenance = profile.provenance;
    unseen = profiler.calibration().unseen;
    write_rounded(model, profiler, report.plan, machine.device(), file, progress);
  } else {
    report.plan.predicted_kl = 0;
    report.provenance = {.device = machine.device().traits().name, .precision = "fp32"};
    // Nothing was rounded, so one window is enough to show that the file is whole.
    unseen = spread_windows(bundled_check_windows(model.tokenizer, window_length(architecture)), 1).chosen;
    write_gguf(description, model.weights, report.plan.formats, {}, machine.device(), file, progress);
  }

  report.bytes = file.size();
  expect(report.bytes == report.plan.bytes, "a file of the planned size");
  report.check = evaluate(GgufWeights(file.draft()), &model.weights, unseen, machine.compute().in_f32(), progress,
                          "Checking the file");
  report.ceilings = ceilings(report.plan.bytes_per_token);
  progress.throw_if_stopped();
  file.commit();
  return report;
}

}  // namespace headwise
