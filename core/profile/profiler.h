#pragma once

#include <optional>

#include "core/model/model.h"
#include "core/profile/profile.h"
#include "core/text/calibration.h"

namespace headwise {

enum class Effort { quick, standard };

struct ProfileOptions {
  Effort effort = Effort::standard;
  std::optional<Path> calibration_file;
  std::optional<int64_t> calibration_tokens;
  uint32_t seed = 0;
  bool keep_basis = false;
};

// Windows are this long, unless the model's context is shorter.
int64_t window_length(const Architecture& model);

// Makes each part of a model's profile when it is first asked for, or takes it from the cache.
class Profiler {
 public:
  Profiler(const SourceModel& model, ProfileOptions options, const Path& cache_folder, const Compute& compute,
           Progress progress);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  // The parts that have been added so far.
  const Profile& profile() const { return profile_; }
  void add_heads();
  void add_costs();
  void add_probes();

  const Calibration& calibration() const { return calibration_; }
  // Adds the costs.
  CostModel& cost_model();

 private:
  Hessians& hessians();
  std::string inputs_key(const Windows& text, const Compute& compute) const;

  template <class Value, class Measure>
  void add_part(const CacheEntry& entry, const std::string& name, Value Profile::* part, Measure measure);

  const SourceModel& model_;
  ProfileOptions options_;
  Path cache_folder_;
  Compute compute_;
  Progress progress_;
  Calibration calibration_;
  std::string fingerprint_;
  CacheEntry calibrated_;
  Profile profile_;
  std::optional<Sensitivities> sensitivities_;
  std::optional<Hessians> hessians_;
  std::optional<CostModel> cost_model_;
};

}  // namespace headwise
