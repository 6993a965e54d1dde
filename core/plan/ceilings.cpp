#include "core/plan/ceilings.h"

#include "core/base/json.h"
#include "core/base/resources.h"

namespace headwise {

int64_t bytes_read_per_token(const Architecture& model, WeightId id, int64_t bytes) {
  const bool looked_up = id.part == Part::positions || (id.part == Part::embedding && !model.tied);
  return looked_up ? bytes / model.shape(id).rows : bytes;
}

int64_t kv_cache_bytes(const Architecture& model, int64_t tokens) {
  int64_t numbers = 0;
  for (const LayerShape& layer : model.layers) numbers += 2 * layer.key_heads * layer.head_size * tokens;
  return 2 * numbers;
}

std::vector<Ceiling> ceilings(int64_t bytes_per_token) {
  static const Json devices = Json::parse(resources().at("devices.json"));
  std::vector<Ceiling> result;
  for (const Json& device : devices) {
    const double bandwidth = device.at("gigabytes_per_second");
    result.push_back({device.at("name"), bandwidth, bandwidth * 1e9 / bytes_per_token});
  }
  return result;
}

}  // namespace headwise
