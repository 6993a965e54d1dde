#include "core/jobs/inspect.h"

#include "core/methods/plain_size.h"
#include "core/model/config.h"
#include "core/model/gguf_weights.h"
#include "core/model/model.h"

namespace headwise {
namespace {

SizeEstimate with_cache(SizeEstimate size, const Architecture& model, int64_t context) {
  size.bytes_per_token += kv_cache_bytes(model, context);
  size.ceilings = ceilings(size.bytes_per_token);
  return size;
}

// A profile may have any name, so it is the last kind of file to be tried.
Profile open_profile(const Path& path) {
  try {
    return read_profile(path);
  } catch (const Error&) {
    if (path.extension() == kProfileExtension) throw;
    throw Error("{} is not a model's folder, a config.json, a GGUF file or a saved profile; give one of those",
                path.string());
  }
}

}  // namespace

Profile outline_model(const std::string& model, const Progress& progress) {
  const ModelLocation location = locate_model(model, ModelFiles::tokenizer, progress);
  const Path& path = location.path;
  const bool is_gguf = !location.is_folder() && MappedFile(path).text().starts_with("GGUF");
  Profile profile{.model_name = location.name};
  if (is_gguf) {
    profile.architecture = GgufWeights(path).architecture();
  } else if (!location.is_folder() && path.extension() != ".json") {
    return open_profile(path);
  } else {
    const Path config = location.is_folder() ? path / "config.json" : path;
    profile.architecture = read_architecture(Config(read_json(config), config.string()));
  }
  try {
    const Vocabulary vocabulary = open_vocabulary(location);
    profile.gguf_header_bytes = gguf_header_bytes({profile.model_name, profile.architecture, vocabulary});
  } catch (const Error&) {
    // The shape needs no tokenizer. A job that does will say what is wrong with it.
    profile.gguf_header_bytes = 0;
  }
  return profile;
}

SizeEstimate estimate_of(const Plan& plan, const Architecture& model, int64_t context) {
  return with_cache({plan.bits, plan.bytes, plan.bytes_per_token, plan.predicted_kl}, model, context);
}

std::vector<SizeEstimate> gguf_sizes(const Profile& profile, std::optional<Target> target, int64_t context) {
  const Planner planner(profile);
  if (target) return {estimate_of(planner.plan(*target), profile.architecture, context)};
  const Plan smallest = planner.smallest();
  std::vector<SizeEstimate> sizes;
  for (const double bits : {16.0, 8.5, 6.5, 5.5, 5.0}) {
    if (bits <= smallest.bits) break;
    sizes.push_back(estimate_of(planner.plan({Target::Kind::bits, bits}), profile.architecture, context));
  }
  sizes.push_back(estimate_of(smallest, profile.architecture, context));
  return sizes;
}

std::vector<SizeEstimate> plain_sizes(const Architecture& model, std::optional<int> code_bits,
                                      std::optional<int64_t> group, int64_t context) {
  std::vector<SizeEstimate> sizes;
  for (const int bits : code_bits ? std::vector{*code_bits} : std::vector{16, 8, 4, 3}) {
    const PlainSize size = plain_size(model, bits, group);
    sizes.push_back(with_cache({static_cast<double>(bits), size.bytes, size.bytes_per_token}, model, context));
  }
  return sizes;
}

}  // namespace headwise
