#include "core/profile/hessians.h"

namespace headwise {
namespace {

const RecordKind hessian_kind{"headwise-hessian", 1};

std::string file_of(WeightId owner) { return "hessian." + name_of(owner); }

HostHessian read_hessian(const Path& path) {
  Record record = read_record(path, hessian_kind);
  return {std::move(record.arrays["matrix"]), std::move(record.arrays["diagonal"])};
}

}  // namespace

bool is_worth_caching(const CacheEntry& cache, int64_t bytes, const Device& device) {
  constexpr int64_t kMostBytesFromACard = 1 << 30;
  return (!device.traits().is_cuda || bytes <= kMostBytesFromACard) && cache.has_room_for(bytes);
}

HessianSink hessian_keeper(const CacheEntry& cache, const Architecture& model, const Device& device) {
  int64_t bytes = 0;
  for (const WeightId id : model.matrices()) {
    const int64_t width = model.shape(id).columns;
    if (id.in_block() && hessian_owner(id) == id) bytes += width * width * size_of(NumberType::f32);
  }
  if (!is_worth_caching(cache, bytes, device)) return {};
  return [cache](WeightId owner, const Hessian& hessian) {
    Record record;
    record.arrays["matrix"] = hessian.matrix.download();
    record.arrays["diagonal"] = hessian.diagonal;
    cache.store(file_of(owner), [&](AtomicFile& file) { write_record(record, hessian_kind, file); });
  };
}

Hessians::Hessians(const Weights& weights, const Windows& windows, const Sensitivities& sensitivities, CacheEntry cache,
                   const Compute& compute, const Progress& progress)
    : weights_(weights),
      windows_(windows),
      sensitivities_(sensitivities),
      cache_(std::move(cache)),
      compute_(compute),
      progress_(progress.silent()) {}

Hessian Hessians::of(WeightId matrix) {
  if (!matrix.in_block()) return sensitivities_.outer_hessians.at(matrix).on(compute_.device);
  if (matrix.layer != layer_) of_layer_.clear();
  layer_ = matrix.layer;
  const WeightId owner = hessian_owner(matrix);
  if (!of_layer_.contains(owner)) {
    if (const auto stored = cache_.load(file_of(owner), read_hessian)) {
      of_layer_[owner] = stored->on(compute_.device);
    } else {
      remake_layer();
    }
  }
  return of_layer_.at(owner);
}

void Hessians::remake_layer() {
  const Architecture& model = weights_.architecture();
  std::map<WeightId, HessianSum> sums;
  for (const WeightId id : model.matrices(layer_)) {
    sums.try_emplace(hessian_owner(id), compute_.device, model.shape(id).columns, windows_.length);
  }
  const auto observe = [&](int layer, int64_t first_token, const Activations& activations) {
    if (layer != layer_) return;
    for (auto& [owner, sum] : sums) {
      const Tensor& inputs = activations.read_by(owner.part);
      sum.add(inputs, std::span(sensitivities_.tokens.at(owner)).subspan(first_token, inputs.rows()));
    }
  };
  if (stream_.batches.empty() || stream_.next_layer > layer_) stream_ = embed(weights_, windows_, compute_);
  Stage stage(progress_, "", 0);
  stream_ = forward(weights_, std::move(stream_), layer_ + 1, compute_, stage, observe);
  for (const auto& [owner, sum] : sums) of_layer_[owner] = sum.mean();
}

}  // namespace headwise
