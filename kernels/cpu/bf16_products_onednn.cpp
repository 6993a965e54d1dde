#include <dnnl.hpp>

#include <map>
#include <vector>

#include "kernels/cpu/bf16_products.h"
#include "kernels/error.h"

namespace headwise {
namespace {

using Descriptor = dnnl::memory::desc;

class OneDnnProducts : public Bf16Products {
 public:
  void multiply(const Product& product) override {
    try {
      Prepared& prepared = prepare(product);
      prepared.arguments.at(DNNL_ARG_SRC).set_data_handle(product.left.view.data);
      prepared.arguments.at(DNNL_ARG_WEIGHTS).set_data_handle(product.right.view.data);
      prepared.arguments.at(DNNL_ARG_DST).set_data_handle(product.result.view.data);
      prepared.matmul.execute(stream_, prepared.arguments);
      stream_.wait();
    } catch (const dnnl::error& error) {
      throw Error("oneDNN failed ({}); try --precision fp32", error.what());
    }
  }

 private:
  struct Prepared {
    dnnl::matmul matmul;
    std::unordered_map<int, dnnl::memory> arguments;
  };

  static Descriptor describe(const Product::Operand& operand, int64_t batches) {
    const auto type =
        operand.view.type == NumberType::f32 ? dnnl::memory::data_type::f32 : dnnl::memory::data_type::bf16;
    const int64_t row_stride = operand.transposed ? 1 : operand.view.stride;
    const int64_t column_stride = operand.transposed ? operand.view.stride : 1;
    if (batches == 1) return {{operand.rows(), operand.columns()}, type, {row_stride, column_stride}};
    return {{batches, operand.rows(), operand.columns()}, type, {operand.step, row_stride, column_stride}};
  }

  Prepared& prepare(const Product& product) {
    std::vector<int64_t> key{product.batches, product.accumulate ? 1 : 0, size_of(product.result.view.type)};
    for (const Product::Operand& x : {product.left, product.right, product.result}) {
      key.insert(key.end(), {x.view.rows, x.view.columns, x.view.stride, x.step, x.transposed ? 1 : 0});
    }
    if (const auto found = prepared_.find(key); found != prepared_.end()) return found->second;

    dnnl::primitive_attr attributes;
    if (product.accumulate) {
      dnnl::post_ops sum;
      sum.append_sum();
      attributes.set_post_ops(sum);
    }
    const Descriptor left = describe(product.left, product.batches);
    const Descriptor right = describe(product.right, product.batches);
    const Descriptor result = describe(product.result, product.batches);
    return prepared_[key] = {dnnl::matmul({engine_, left, right, result, attributes}),
                             {{DNNL_ARG_SRC, {left, engine_, DNNL_MEMORY_NONE}},
                              {DNNL_ARG_WEIGHTS, {right, engine_, DNNL_MEMORY_NONE}},
                              {DNNL_ARG_DST, {result, engine_, DNNL_MEMORY_NONE}}}};
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<std::vector<int64_t>, Prepared> prepared_;
};

}  // namespace

std::unique_ptr<Bf16Products> make_bf16_products() {
  if (__builtin_cpu_supports("avx512bf16") == 0) return nullptr;
  return std::make_unique<OneDnnProducts>();
}

}  // namespace headwise
