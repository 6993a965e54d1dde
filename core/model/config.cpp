#include "core/model/config.h"

#include <cmath>

#include "core/base/limits.h"
#include "core/model/family.h"

namespace headwise {

Config::Config(Json json, std::string source) : json_(std::move(json)), source_(std::move(source)) {
  if (!json_.is_object()) throw Error("{} does not hold a model's settings; restore it from its source", source_);
}

bool Config::has(const std::string& key) const { return json_.contains(key) && !json_[key].is_null(); }

int64_t Config::count(const std::string& key, int64_t fallback, int64_t limit) const {
  if (!has(key)) return fallback;
  const double value = json_[key].is_number() ? json_[key].get<double>() : 0;
  if (value < 1 || value > limit || value != std::floor(value)) {
    refuse(key, std::format("a whole number from 1 to {}", limit));
  }
  return static_cast<int64_t>(value);
}

double Config::positive(const std::string& key, double fallback) const {
  if (!has(key)) return fallback;
  if (!json_[key].is_number() || !std::isnormal(json_[key].get<float>()) || json_[key] < 0) {
    refuse(key, "a positive number");
  }
  return json_[key];
}

bool Config::flag(const std::string& key, bool fallback) const {
  if (has(key) && !json_[key].is_boolean()) refuse(key, "true or false");
  return has(key) ? json_[key].get<bool>() : fallback;
}

std::string Config::text(const std::string& key, const std::string& fallback) const {
  if (has(key) && !json_[key].is_string()) refuse(key, "a string");
  return has(key) ? json_[key].get<std::string>() : fallback;
}

Config Config::nested(const std::string& key) const {
  if (has(key) && !json_[key].is_object()) refuse(key, "an object");
  return {has(key) ? json_[key] : Json::object(), source_};
}

void Config::refuse(const std::string& key, std::string_view wanted) const {
  throw Error("{} sets {} to {:.60}, and Headwise needs {}", source_, key, dump_json(json_.value(key, Json())), wanted);
}

Architecture read_architecture(const Config& config) {
  if (config.has("quantization_config")) {
    throw Error("{} describes a model that is already quantized; use its 16-bit original", config.source());
  }
  if (!config.has("model_type")) config.refuse("model_type", "the name of the model's family");
  Architecture model{.family = &find_family(&Family::model_type, config.text("model_type", ""), config.source())};
  model.family->read_config(config, model);
  check_architecture(model, config.source());
  return model;
}

std::string settled_config(Json config, const Architecture& model) {
  config["tie_word_embeddings"] = model.tied;
  return dump_json(config);
}

void check_architecture(const Architecture& model, const std::string& source) {
  const auto require = [&](bool condition, std::string_view rule) {
    if (!condition) throw Error("{} describes an impossible model: {}; restore it from its source", source, rule);
  };
  const auto within = [](int64_t count, int64_t limit) { return count >= 1 && count <= limit; };
  require(within(model.vocabulary, limits::kVocabulary) && within(model.width, limits::kWidth) &&
              within(model.context, limits::kContext) && !model.layers.empty(),
          "a size is zero or past Headwise's limits");
  require(model.context >= limits::kShortestWindow, "its context is too short to score a token");
  for (const LayerShape& layer : model.layers) {
    require(within(layer.heads, limits::kHeads) && within(layer.head_size, limits::kHeadSize) &&
                within(layer.mlp_width, limits::kWidth),
            "a layer's size is zero or past Headwise's limits");
    require(layer.key_heads > 0 && layer.heads % layer.key_heads == 0, "the key heads do not divide the query heads");
    require(layer.rope.width % 2 == 0, "RoPE needs heads of an even size");
    require(layer.rope.divisors.empty() || std::ssize(layer.rope.divisors) == layer.rope.width / 2,
            "RoPE's factors do not fit the heads");
  }
}

}  // namespace headwise
