#include "core/methods/input_moments.h"

#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

Tensor mean_over(const Sweep& sweep, bool square, const std::function<void(const Tensor&, const Tensor&)>& add_to) {
  Tensor sum;
  int64_t tokens = 0;
  for (size_t batch = 0; batch < sweep.batches(); ++batch) {
    const Tensor inputs = sweep.inputs(batch);
    if (!sum) sum = Tensor::zeros(inputs.device(), square ? inputs.columns() : 1, inputs.columns());
    add_to(inputs, sum);
    tokens += inputs.rows();
  }
  return times(sum, 1.F / tokens);
}

}  // namespace

Tensor mean_outer_product(const Sweep& sweep) {
  Tensor mean = mean_over(sweep, true, add_gram);
  mirror_lower_triangle(mean);
  return mean;
}

Tensor mean_input(const Sweep& sweep) {
  return mean_over(sweep, false, [](const Tensor& inputs, const Tensor& sum) { add(sum, column_sums(inputs)); });
}

std::vector<float> mean_magnitudes(const Sweep& sweep) {
  return mean_over(sweep, false, [](const Tensor& inputs, const Tensor& sum) { add(sum, column_magnitudes(inputs)); })
      .download();
}

}  // namespace headwise
