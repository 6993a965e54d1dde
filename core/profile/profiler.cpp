#include "core/profile/profiler.h"

#include <algorithm>

#include "core/base/hash.h"

namespace headwise {
namespace {

// Raise this with any change to the numbers that a profile holds, so that cached ones are made again.
constexpr int kMethodVersion = 1;

const RecordKind sensitivities_kind{"headwise-sensitivities", 1};

int64_t tokens_wanted(const ProfileOptions& options, const Architecture& model) {
  if (options.calibration_tokens) return *options.calibration_tokens;
  int64_t widest = 0;
  for (const WeightId id : model.matrices()) widest = std::max(widest, model.shape(id).columns);
  return options.effort == Effort::quick ? std::max<int64_t>(8192, 2 * widest) : std::max<int64_t>(32768, 8 * widest);
}

std::string precision_name(const Compute& compute) { return compute.type == NumberType::bf16 ? "bf16" : "fp32"; }

std::string hash_of_text(const Windows& windows) { return hash_of(std::as_bytes(std::span(windows.tokens))); }

}  // namespace

int64_t window_length(const Architecture& model) { return std::min<int64_t>(512, model.context); }

Profiler::Profiler(const SourceModel& model, ProfileOptions options, const Path& cache_folder, const Compute& compute,
                   Progress progress)
    : model_(model),
      options_(std::move(options)),
      cache_folder_(cache_folder),
      compute_(compute),
      progress_(std::move(progress)),
      calibration_(choose_calibration(model.tokenizer, options_.calibration_file,
                                      tokens_wanted(options_, model.architecture()),
                                      window_length(model.architecture()))),
      fingerprint_(model.weights.fingerprint(progress_)),
      calibrated_(cache_folder, inputs_key(calibration_.windows, compute)),
      profile_{.model_name = model.name,
               .config = model.weights.config(),
               .architecture = model.architecture(),
               .provenance = {.device = compute.device.traits().name,
                              .precision = precision_name(compute),
                              .calibration_tokens = calibration_.windows.size(),
                              .tokens_from_file = calibration_.tokens_from_file,
                              .tokens_wanted = tokens_wanted(options_, model.architecture()),
                              .seed = options_.seed}} {}

std::string Profiler::inputs_key(const Windows& text, const Compute& compute) const {
  const DeviceTraits& device = compute.device.traits();
  return std::format("method {} weights {} text {} window {} seed {} device {} {}", kMethodVersion, fingerprint_,
                     hash_of_text(text), text.length, options_.seed, device.is_cuda ? device.name : "cpu",
                     precision_name(compute));
}

// A cached part is a profile file that holds nothing else.
template <class Value, class Measure>
void Profiler::add_part(const CacheEntry& entry, const std::string& name, Value Profile::* part, Measure measure) {
  std::optional<Profile> stored = entry.load(name, read_profile);
  if (!stored) {
    stored = Profile{.config = profile_.config};
    (*stored).*part = measure();
    entry.store(name, [&](AtomicFile& file) { write_profile(*stored, file); });
  }
  profile_.*part = std::move((*stored).*part);
}

void Profiler::add_heads() {
  // bf16 would blur the small changes that fine rounding makes.
  const Compute exact = compute_.in_f32();
  const Windows text = bundled_check_windows(model_.tokenizer, calibration_.windows.length);
  add_part(CacheEntry(cache_folder_, inputs_key(text, exact)), "heads", &Profile::heads,
           [&] { return profile_heads(model_.weights, text, options_.seed, exact, progress_); });
}

void Profiler::add_costs() {
  if (!profile_.costs.curves.empty()) return;
  add_part(calibrated_, options_.keep_basis ? "costs-unbalanced" : "costs", &Profile::costs, [&] {
    Hessians& source = hessians();
    return measure_costs(model_.weights, *sensitivities_, source, {options_.keep_basis, options_.seed}, compute_.device,
                         progress_);
  });
}

void Profiler::add_probes() {
  constexpr int64_t kProbeWindows = 4;
  add_costs();
  const Windows text = spread_windows(calibration_.unseen, kProbeWindows).chosen;
  add_part(calibrated_, std::format("probes{}-{}", options_.keep_basis ? "-unbalanced" : "", hash_of_text(text)),
           &Profile::probes,
           [&] { return run_probes(cost_model(), profile_.costs.curves, text, compute_.in_f32(), progress_); });
}

CostModel& Profiler::cost_model() {
  add_costs();
  Hessians& source = hessians();
  if (!cost_model_) cost_model_.emplace(model_.weights, profile_.costs.balance, *sensitivities_, source);
  return *cost_model_;
}

Hessians& Profiler::hessians() {
  if (hessians_) return *hessians_;
  const Architecture& model = model_.architecture();
  sensitivities_ = calibrated_.load("sensitivities", [&](const Path& path) {
    return sensitivities_from(read_record(path, sensitivities_kind), model);
  });
  if (!sensitivities_) {
    sensitivities_ = measure_sensitivities(model_.weights, calibration_.windows, options_.seed, compute_, progress_,
                                           hessian_keeper(calibrated_, model, compute_.device));
    calibrated_.store("sensitivities",
                      [&](AtomicFile& file) { write_record(to_record(*sensitivities_), sensitivities_kind, file); });
  }
  return hessians_.emplace(model_.weights, calibration_.windows, *sensitivities_, calibrated_, compute_, progress_);
}

}  // namespace headwise
