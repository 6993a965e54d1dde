#include "tests/support/devices.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/elementwise.h"
#include "tests/support/guarded_device.h"

namespace headwise {

Values::Values(const Tensor& tensor) : Values(tensor.rows(), tensor.columns()) {
  std::ranges::copy(tensor.download(), data.begin());
}

testing::AssertionResult is_close(const Values& actual, const Values& expected, double tolerance) {
  if (actual.data.size() != expected.data.size()) return testing::AssertionFailure() << "the sizes differ";
  double largest = 0;
  for (const double value : expected.data) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < actual.data.size(); ++i) {
    if (std::abs(actual.data[i] - expected.data[i]) <= tolerance * largest) continue;
    return testing::AssertionFailure() << "row " << i / actual.columns << ", column " << i % actual.columns << " is "
                                       << actual.data[i] << ", not " << expected.data[i];
  }
  return testing::AssertionSuccess();
}

double dot(const Values& first, const Values& second) {
  return std::inner_product(first.data.begin(), first.data.end(), second.data.begin(), 0.0);
}

double tolerance_of(NumberType type) { return type == NumberType::f32 ? 1e-5 : 2e-2; }

testing::AssertionResult fails_with(std::string_view words, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing failed";
}

std::vector<std::string> device_names() {
  static const std::vector<std::string> names = []() -> std::vector<std::string> {
    try {
      make_cuda_device();
      return {"guarded", "avx2", "cuda"};
    } catch (const Error&) {
      return {"guarded", "avx2"};
    }
  }();
  return names;
}

std::unique_ptr<Device> make_named_device(const std::string& name) {
  if (name == "cuda") return make_cuda_device();
  return name == "avx2" ? make_cpu_device(2, VectorWidth::avx2) : make_guarded_device();
}

std::vector<NumberType> DeviceTest::types() const {
  if (device_->traits().is_cuda && !device_->traits().has_fast_bf16) return {NumberType::f32};
  return {NumberType::f32, NumberType::bf16};
}

Tensor DeviceTest::upload(const Values& values, NumberType type) const {
  return converted(Tensor::upload(*device_, std::vector<float>(values.data.begin(), values.data.end()), values.rows),
                   type);
}

Tensor DeviceTest::normal(int64_t rows, int64_t columns, NumberType type, double deviation) {
  Values values(rows, columns);
  std::normal_distribution<double> draw(0, deviation);
  for (double& value : values.data) value = draw(random_);
  return upload(values, type);
}

double DeviceTest::slope(const std::function<double(const Tensor&)>& loss, const Tensor& at, const Tensor& direction,
                         double step) const {
  const Values along(direction);
  const auto loss_at = [&](double distance) {
    Values moved(at);
    for (size_t i = 0; i < moved.data.size(); ++i) moved.data[i] += distance * along.data[i];
    return loss(upload(moved));
  };
  return (loss_at(step) - loss_at(-step)) / (2 * step);
}

}  // namespace headwise
