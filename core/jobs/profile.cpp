#include "core/jobs/profile.h"

#include "core/export/gguf_file.h"
#include "core/jobs/outputs.h"

namespace headwise {

Profile profile_model(const ProfileRequest& request, Machine& machine, const Progress& progress,
                      const std::function<void(const Profile&)>& on_part) {
  std::optional<AtomicFile> output;
  std::optional<AtomicFile> csv;
  if (request.output) output.emplace(*request.output);
  if (request.heads_csv) csv.emplace(*request.heads_csv);
  const ModelLocation location = locate_model(request.model, ModelFiles::weights, progress);
  check_outputs_spare_inputs({request.output, request.heads_csv}, location, request.options.calibration_file);

  const SourceModel model(location);
  const int64_t header_bytes = gguf_header_bytes({model.name, model.architecture(), model.tokenizer.vocabulary()});
  Profiler profiler(model, request.options, machine.cache_folder(), machine.compute(), progress);
  check_finite(model.weights, machine.device(), progress);
  Profile profile;
  for (const auto add : {&Profiler::add_heads, &Profiler::add_costs, &Profiler::add_probes}) {
    if (add == &Profiler::add_probes && !request.with_probes) break;
    (profiler.*add)();
    profile = profiler.profile();
    profile.gguf_header_bytes = header_bytes;
    if (on_part) on_part(profile);
  }

  if (output) write_profile(profile, *output);
  if (csv) csv->append(heads_csv(profile.heads));
  if (output) output->commit();
  if (csv) csv->commit();
  return profile;
}

}  // namespace headwise
