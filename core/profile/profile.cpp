#include "core/profile/profile.h"

#include "core/model/config.h"

namespace headwise {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, device, precision, calibration_tokens, tokens_from_file, tokens_wanted,
                                   seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, part, first_layer, last_layer, format, predicted_kl, measured_kl)

namespace {

const RecordKind profile_kind{"headwise-profile", 1};

std::string_view reach_of(const HeadProfile& head) { return is_global(head.features) ? "global" : "local"; }

Json head_to_json(const HeadProfile& head) {
  Json json{{"layer", head.layer},
            {"head", head.head},
            {"role", name_of(head.role)},
            {"reach", reach_of(head)},
            {"qfs", head.qfs}};
  for (const NamedFeature& feature : kHeadFeatures) json[feature.name] = head.features.*feature.value;
  return json;
}

HeadProfile head_from_json(const Json& json) {
  HeadProfile head{.layer = json.at("layer"),
                   .head = json.at("head"),
                   .role = role_named(json.at("role").get<std::string>()),
                   .qfs = json.at("qfs")};
  for (const NamedFeature& feature : kHeadFeatures) head.features.*feature.value = json.at(feature.name);
  return head;
}

}  // namespace

Json to_json(const Profile& profile) {
  Json json{{"model", profile.model_name},      {"gguf_header_bytes", profile.gguf_header_bytes},
            {"provenance", profile.provenance}, {"heads", Json::array()},
            {"curves", Json::object()},         {"probes", profile.probes}};
  for (const HeadProfile& head : profile.heads) json["heads"].push_back(head_to_json(head));
  for (const auto& [id, curve] : profile.costs.curves) json["curves"][name_of(id)] = curve;
  return json;
}

void write_profile(const Profile& profile, AtomicFile& file) {
  Record record{.facts = to_json(profile)};
  record.facts["config"] = profile.config;
  for (const auto& [feeder, factors] : profile.costs.balance) record.arrays[name_of(feeder) + ".balance"] = factors;
  write_record(record, profile_kind, file);
}

Profile read_profile(const Path& path) {
  const Record record = read_record(path, profile_kind);
  const Json& json = record.facts;
  return interpret_json(path.string(), [&] {
    Profile profile{.model_name = json.at("model"),
                    .config = json.at("config"),
                    .gguf_header_bytes = json.at("gguf_header_bytes"),
                    .provenance = json.at("provenance"),
                    .probes = json.at("probes")};
    profile.architecture = read_architecture(Config(parse_json(profile.config, path.string()), path.string()));
    for (const Json& head : json.at("heads")) profile.heads.push_back(head_from_json(head));
    for (const WeightId id : profile.architecture.weights()) {
      if (id.is_matrix() && !json.at("curves").empty())
        json.at("curves").at(name_of(id)).get_to(profile.costs.curves[id]);
      const auto factors = record.arrays.find(name_of(id) + ".balance");
      if (factors != record.arrays.end()) profile.costs.balance[id] = factors->second;
    }
    return profile;
  });
}

std::string heads_csv(std::span<const HeadProfile> heads) {
  std::string csv = "layer,head,role,reach";
  for (const NamedFeature& feature : kHeadFeatures) csv += std::format(",{}", feature.name);
  for (const int bits : kFragilityBits) csv += std::format(",qfs_{}", bits);
  for (const HeadProfile& head : heads) {
    csv += std::format("\n{},{},{},{}", head.layer, head.head, name_of(head.role), reach_of(head));
    for (const NamedFeature& feature : kHeadFeatures) csv += std::format(",{:.5g}", head.features.*feature.value);
    for (const double qfs : head.qfs) csv += std::format(",{:.5g}", qfs);
  }
  return csv + '\n';
}

}  // namespace headwise
