#include "core/jobs/profile.h"

#include "core/jobs/inspect.h"
#include "core/jobs/outputs.h"
#include "core/profile/head_effects.h"

namespace headwise {

Profile profile_model(const ProfileRequest& request, Machine& machine, const Progress& progress,
                      const std::function<void(const Profile&)>& on_part) {
  std::optional<AtomicFile> output;
  std::optional<AtomicFile> csv;
  if (request.output) output.emplace(*request.output);
  if (request.heads_csv) csv.emplace(*request.heads_csv);
  const ModelLocation location = locate_model(request.model, ModelFiles::weights, progress);
  check_outputs_spare_inputs({request.output, request.heads_csv}, location,
                             {request.options.calibration_file, request.options.roles_file});

  const SourceModel model(location);
  const Profile headers = with_header_sizes({}, model);
  if (request.measured_heads > 0) check_fits_native_grid(model.architecture());
  Profiler profiler(model, request.options, machine.cache_folder(), machine.compute(), progress);
  check_finite(model.weights, machine.device(), progress);

  Profile profile;
  const auto publish = [&] {
    profile = profiler.profile();
    profile.gguf_header_bytes = headers.gguf_header_bytes;
    profile.native_header_bytes = headers.native_header_bytes;
    if (on_part) on_part(profile);
  };
  profiler.add_heads();
  publish();
  if (request.options.effort == Effort::best) profiler.covariances();
  profiler.add_costs();
  publish();
  if (request.with_probes) {
    profiler.add_probes();
    publish();
  }
  if (request.measured_heads > 0) {
    profiler.add_head_effects(random_heads(profile.heads.size(), request.measured_heads, request.options.seed));
    publish();
  }

  if (output) write_profile(profile, *output);
  if (csv) csv->append(heads_csv(profile.heads));
  if (output) output->commit();
  if (csv) csv->commit();
  return profile;
}

}  // namespace headwise
