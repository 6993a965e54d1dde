#include "core/network/sweep.h"

#include <algorithm>

#include "kernels/elementwise.h"

namespace headwise {

Sweep::Sweep(const Weights& weights, const Windows& windows, const Compute& compute, Progress progress)
    : weights_(weights), windows_(windows), compute_(compute), progress_(std::move(progress)) {}

void Sweep::reach(WeightId matrix) {
  if (batches_.empty()) {
    for (const Stream::Batch& batch : embed(weights_, windows_, compute_).batches) {
      batches_.push_back({batch.first_token, batch.rows});
    }
  }
  while (layer_ != matrix.layer || station_ != station_of(matrix.part)) {
    expect(layer_ < matrix.layer || (layer_ == matrix.layer && station_), "a matrix that lies ahead");
    station_ ? pass_station() : enter_block();
  }
}

void Sweep::enter_block() {
  block_.emplace(weights_, ++layer_, windows_.length, compute_);
  for (Batch& batch : batches_) batch.inputs = compute_.parking.park(block_->first_cut(batch.stream.get()).inputs);
  station_ = Part::query;
}

void Sweep::pass_station() {
  for (Batch& batch : batches_) {
    const Cut cut{batch.stream.get(), batch.inputs.get()};
    const Cut next = block_->next_cut(*station_, cut);
    if (next.stream.view().data != cut.stream.view().data) batch.stream = compute_.parking.park(next.stream);
    batch.inputs = next.inputs ? compute_.parking.park(next.inputs) : ParkedTensor();
    progress_.throw_if_stopped();
  }
  station_ = station_after(*station_);
}

Cut Sweep::sample(int64_t count) const {
  const int64_t length = windows_.length;
  count = std::min(count, windows_.count());
  Cut sample;
  for (int64_t taken = 0; taken < count; ++taken) {
    const int64_t token = (2 * taken + 1) * windows_.count() / (2 * count) * length;
    const Batch& batch = *std::prev(std::ranges::upper_bound(batches_, token, {}, &Batch::first_token));
    const auto take = [&](const Tensor& from, Tensor& to) {
      if (!to) to = Tensor(compute_.device, count * length, from.columns(), from.type());
      copy(from.slice_rows(token - batch.first_token, length), to.slice_rows(taken * length, length));
    };
    take(batch.stream.get(), sample.stream);
    take(batch.inputs.get(), sample.inputs);
  }
  return sample;
}

}  // namespace headwise
