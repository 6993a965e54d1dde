#include "core/network/forward.h"

#include <algorithm>

namespace headwise {

Stream embed(const Weights& weights, const Windows& windows, const Compute& compute) {
  const Embedding embedding(weights, compute.device);
  const int64_t step = std::max<int64_t>(compute.device.traits().batch_tokens / windows.length, 1) * windows.length;
  Stream stream{.length = windows.length};
  for (int64_t first = 0; first < windows.size(); first += step) {
    const auto tokens = std::span(windows.tokens).subspan(first, std::min(step, windows.size() - first));
    stream.batches.push_back({first, compute.parking.park(embedding(tokens, windows.length))});
  }
  return stream;
}

Stream forward(const Weights& weights, Stream stream, int end_layer, const Compute& compute, Stage& stage,
               const Observer& observer) {
  for (int& layer = stream.next_layer; layer < end_layer; ++layer) {
    const Block block(weights, layer, stream.length, compute);
    for (Stream::Batch& batch : stream.batches) {
      const Activations activations = block.activations(batch.rows.get());
      if (observer) observer(layer, batch.first_token, activations);
      batch.rows = compute.parking.park(block.output(activations));
      stage.advance(block_work(weights.architecture(), layer) * activations.input().rows());
    }
  }
  return stream;
}

Stream forward(const Weights& weights, const Windows& windows, const Compute& compute, Stage& stage,
               const Observer& observer) {
  return forward(weights, embed(weights, windows, compute), weights.architecture().layer_count(), compute, stage,
                 observer);
}

double block_work(const Architecture& model, int layer) {
  double work = 0;
  for (const WeightId id : model.matrices(layer)) work += model.shape(id).size();
  return work;
}

double blocks_work(const Architecture& model) {
  double work = 0;
  for (int layer = 0; layer < model.layer_count(); ++layer) work += block_work(model, layer);
  return work;
}

double head_work(const Architecture& model) { return model.shape(model.head()).size(); }

}  // namespace headwise
