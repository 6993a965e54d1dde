#pragma once

#include "core/eval/score.h"
#include "core/plan/plan.h"
#include "core/profile/profiler.h"

namespace headwise {

// One way to quantize, under the name that a comparison lists it by.
struct Contender {
  std::string name;
  Recipe recipe;
  Effort effort = Effort::standard;
};

// The names of FRAQ's ablations.
namespace ablation {
constexpr const char* kNoCalibration = "fraq, no role calibration";
constexpr const char* kOnlyJointScores = "fraq, only joint Q and K";
constexpr const char* kOnlyEntropyPenalty = "fraq, only entropy penalty";
constexpr const char* kHandSet = "fraq, hand-set widths";
constexpr const char* kRandomRoles = "fraq, random roles";
constexpr const char* kPerHead = "fraq, per-head QFS";
}  // namespace ablation

// A method and its variants: the default one at one width and at best effort, and FRAQ's ablations.
std::vector<Contender> contenders_for(Method method, double code_bits, Effort effort, bool with_ablations);

// The role calibrations' own objectives, for each positional and each induction head.
struct RoleObjectives {
  std::vector<double> score_errors;
  std::vector<double> induction_losses;
};

struct Trial {
  std::string name;
  double code_bits = 0;
  int64_t bytes = 0;
  std::map<std::string, double> role_bits;
  Score score;
  double seconds = 0;         // To round and write, once the profile is there.
  RoleObjectives objectives;  // For GPTQ and FRAQ, on text that calibration did not see.
};

// Makes each contender's native file and scores it, or takes the result from the cache.
class Trials {
 public:
  // The files are kept in `keep_in`, if it is set.
  Trials(const SourceModel& model, Profiler& profiler, const Windows& text, const Compute& compute, Path cache_folder,
         std::optional<Path> keep_in, Progress progress);

  Trial run(const Contender& contender);
  // Over several runs: the speed of decoding with FRAQ's published mix of widths, over that with one width.
  std::vector<double> mixed_speed_ratios(double code_bits);

 private:
  Plan plan_for(const Recipe& recipe) const;
  std::string key_of(const Contender& contender, const Plan& plan) const;
  void measure(const Contender& contender, const Plan& plan, Trial& trial);
  Score score_of(const Weights& rounded, const Progress& progress);
  Path scratch_path() const;

  const SourceModel& model_;
  Profiler& profiler_;
  const Windows& text_;
  Compute compute_;
  Path cache_folder_;
  std::optional<Path> keep_in_;
  Progress progress_;
  std::optional<Stream> reference_;
};

}  // namespace headwise
