#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "core/network/compute.h"
#include "tests/support/temporary_folder.h"

namespace headwise {

// A matrix on the host, for reference arithmetic in double precision.
struct Values {
  Values(int64_t row_count, int64_t column_count) : rows(row_count), columns(column_count), data(rows * columns) {}
  explicit Values(const Tensor& tensor);

  double& operator()(int64_t row, int64_t column) { return data[row * columns + column]; }
  double operator()(int64_t row, int64_t column) const { return data[row * columns + column]; }

  int64_t rows;
  int64_t columns;
  std::vector<double> data;
};

// Every element is within `tolerance` times the largest expected magnitude.
testing::AssertionResult is_close(const Values& actual, const Values& expected, double tolerance);
double dot(const Values& first, const Values& second);
double tolerance_of(NumberType type);

// The message of the Error that `action` throws, which must hold `words`.
testing::AssertionResult fails_with(std::string_view words, const std::function<void()>& action);

// "guarded" and "avx2", and "cuda" where there is a card.
std::vector<std::string> device_names();
std::unique_ptr<Device> make_named_device(const std::string& name);

// One body of test for every device.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  Device& device() const { return *device_; }
  Compute compute(NumberType type = NumberType::f32) { return {*device_, type, parking_}; }
  // The types that the device's products take.
  std::vector<NumberType> types() const;

  Tensor upload(const Values& values, NumberType type = NumberType::f32) const;
  Tensor normal(int64_t rows, int64_t columns, NumberType type = NumberType::f32, double deviation = 1);

  // The slope of `loss` along `direction`, by central differences.
  double slope(const std::function<double(const Tensor&)>& loss, const Tensor& at, const Tensor& direction,
               double step) const;

  const TemporaryFolder& folder() const { return folder_; }

 private:
  TemporaryFolder folder_;
  std::unique_ptr<Device> device_ = make_named_device(GetParam());
  Parking parking_{int64_t{1} << 30, folder_.path()};
  std::mt19937 random_{7};
};

}  // namespace headwise

#define ON_EVERY_DEVICE(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(device_names()), [](const auto& named) { return named.param; })
