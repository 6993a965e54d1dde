#include "core/network/compute.h"

namespace headwise {

Tensor ParkedTensor::get() const {
  return resident_ ? *resident_ : Tensor::upload(*device_, spilled_->bytes(), rows_, NumberType::f32);
}

ParkedTensor Parking::park(const Tensor& tensor) {
  ParkedTensor parked;
  parked.device_ = &tensor.device();
  parked.rows_ = tensor.rows();
  if (tensor.bytes() <= free_bytes_) {
    free_bytes_ -= tensor.bytes();
    parked.resident_.reset(new Tensor(tensor), [this](const Tensor* resident) {
      free_bytes_ += resident->bytes();
      delete resident;
    });
    return parked;
  }
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(spill_folder_, reported_by_the_write);
  // Never committed, the file lives only as long as its mapping.
  AtomicFile file(spill_folder_ / "activations");
  file.append(tensor.download_bytes());
  parked.spilled_.emplace(file.draft());
  return parked;
}

}  // namespace headwise
