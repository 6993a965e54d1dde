#include "kernels/distributions.h"

#include "kernels/bodies/kernel.h"
#include "kernels/reductions.h"

namespace headwise {
namespace {

// Runs a kernel that writes one Record for each row of `input` to its `results`.
template <class Record, class Body>
std::vector<Record> collect(const Tensor& input, Body body) {
  Device& device = input.device();
  const Tensor results(device, input.rows(), sizeof(Record), NumberType::u8);
  body.results = results.view();
  device.run({body}, input.rows());
  std::vector<Record> records(input.rows());
  device.download(results.view().data, records.data(), results.bytes());
  return records;
}

std::vector<Comparison> compare(const Tensor& reference, const Tensor& candidate, CompareKernel body) {
  expect(reference.rows() == candidate.rows() && reference.columns() == candidate.columns(), "logits of one shape");
  body.reference = reference.view();
  body.candidate = candidate.view();
  return collect<Comparison>(reference, body);
}

}  // namespace

std::vector<Comparison> compare_logits(const Tensor& reference, const Tensor& candidate, const Tensor& targets) {
  return compare(reference, candidate, {.targets = targets.view(), .scale = 1});
}

std::vector<Comparison> compare_attention(const Tensor& reference, const Tensor& candidate, const Heads& heads) {
  return compare(reference, candidate, {.causal = heads.layout, .scale = heads.score_scale});
}

FisherDraw draw_fisher_gradient(const Tensor& logits, uint32_t seed, int64_t first_token, NumberType type) {
  Device& device = logits.device();
  FisherDraw draw{.gradient = Tensor(device, logits.rows(), logits.columns(), type),
                  .token_doubts = Tensor(device, 1, logits.rows())};
  device.run({FisherKernel{logits.view(), draw.gradient.view(), draw.token_doubts.view(), seed, first_token}},
             logits.rows());
  draw.word_doubts = column_sums(logits);
  return draw;
}

std::vector<AttentionRow> describe_attention(const Tensor& scores, const Heads& heads,
                                             const AttentionQuestions& questions) {
  return collect<AttentionRow>(scores, DescribeAttentionKernel{.scores = scores.view(),
                                                               .earlier = questions.earlier.view(),
                                                               .layout = heads.layout,
                                                               .scale = heads.score_scale,
                                                               .match_offset = questions.match_offset,
                                                               .far_distance = questions.far_distance});
}

}  // namespace headwise
