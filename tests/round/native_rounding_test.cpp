#include "core/round/gptq.h"
#include "core/round/tile_rounder.h"
#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/reductions.h"
#include "tests/support/models.h"

namespace headwise {
namespace {

constexpr int64_t kTokens = 4096;

// The tiny Llama's down, of 64 rows by 4 groups.
class NativeRounding : public DeviceTest {
 protected:
  // With a few strong directions and uneven channels, as a model's activations and gradients have.
  Tensor correlated(int64_t width) {
    const Tensor x = normal(kTokens, width);
    multiply(normal(kTokens, 12), normal(12, width), x, {.accumulate = true});
    return scaled(x, {.columns = normal(1, width)});
  }

  static Hessian moment_of(const Tensor& rows) {
    const Tensor matrix = times(product(transposed(rows), rows), 1.F / kTokens);
    return {matrix, matrix.diagonal().download()};
  }

  double loss(const Tensor& rounded) const {
    return sum_of_squares(product(inputs, transposed(difference(rounded, weights))));
  }

  SourceModel model = open_fixture("llama");
  UnitLayout layout{model.architecture(), {Part::down, 0}};
  Tensor weights = normal(64, 256);
  Tensor inputs = correlated(256);
  Hessian hessian = moment_of(inputs);
  TileRounder rounder{layout, weights, hessian, kTokens, {}};
};
ON_EVERY_DEVICE(NativeRounding);

TEST_P(NativeRounding, EachSearchAndEachFeedbackLowersTheLossAtEveryWidth) {
  double narrower = kHuge;
  for (int bits = kNarrowestCode; bits <= kWidestCode; ++bits) {
    const TileWidths widths = layout.everywhere(bits);
    const Tensor by_row = widths.by_row(device());
    const auto stored_loss = [&](const RoundedRows& rows) { return loss(packed(rows, widths).decoded(device())); };
    const double plain = stored_loss(round_within_ranges(weights, by_row));
    const double searched = stored_loss(round_within_ranges(weights, by_row, {1, hessian.matrix}));
    const double gptq = stored_loss(GptqRounder(hessian.matrix).round(weights, by_row));
    const double ours = loss(rounder.pack(widths, {}).decoded(device()));
    EXPECT_LT(searched, 0.8 * plain) << bits;
    EXPECT_LT(gptq, 0.6 * searched) << bits;
    EXPECT_LT(ours, 0.6 * searched) << bits;
    EXPECT_LT(ours, narrower / 3) << bits;
    narrower = ours;
  }
}

TEST_P(NativeRounding, ColumnFactorsAreUndoneByTheFile) {
  std::vector<float> factors(256);
  for (size_t j = 0; j < factors.size(); ++j) factors[j] = 0.5F + j % 7 * 0.25F;
  const PackedMatrix matrix = TileRounder(layout, weights, hessian, kTokens, factors).pack(layout.everywhere(8), {});
  EXPECT_EQ(matrix.column_scales.size(), 256);
  EXPECT_TRUE(is_close(Values(matrix.decoded(device())), Values(weights), 0.03));
}

TEST_P(NativeRounding, WavesLowerTheLossWhereOutputsGoTogether) {
  const Tensor gradients = correlated(64);
  const auto joint_loss = [&](const PackedMatrix& matrix) {
    return sum_of_squares(product(
        inputs, transposed(product(gradients.slice_rows(0, 256), difference(matrix.decoded(device()), weights)))));
  };
  const TileWidths widths = layout.everywhere(4);
  EXPECT_LT(joint_loss(rounder.pack(widths, {}, moment_of(gradients).matrix)),
            0.7 * joint_loss(rounder.pack(widths, {})));
}

TEST_P(NativeRounding, UnroundedUnitsAbsorbTheOthersErrors) {
  std::vector<UnitWidth> units(layout.units());
  double sum = 0;
  for (UnitWidth& unit : units) {
    unit.halves = 8;
    sum += loss(rounder.values(layout.tile_widths(units)));
    unit.halves = 0;
  }
  EXPECT_LT(loss(rounder.values(layout.tile_widths(units))), sum * 1e-6);
  EXPECT_NEAR(sum / loss(rounder.values(layout.everywhere(4))), 1, 0.2);
}

TEST_P(NativeRounding, BitsGoToTheCostlyTilesAtTheSameSize) {
  std::vector<float> row_costs(64, 1);
  std::fill_n(row_costs.begin(), kBand, 300);
  const auto weighted_loss = [&](const TileWidths& widths) {
    const Tensor outputs = product(inputs, transposed(difference(rounder.values(widths), weights)));
    return sum_of_squares(outputs) + 299 * sum_of_squares(outputs.slice_columns(0, kBand));
  };
  for (const int halves : {7, 8}) {
    const TileWidths even = layout.tile_widths(std::vector<UnitWidth>(4, {halves}));
    const TileWidths spread =
        layout.tile_widths(std::vector<UnitWidth>(4, {halves, false}), rounder.tile_costs(row_costs));
    EXPECT_EQ(even.packed_bytes() + std::ssize(even.bits), 4 * layout.unit_bytes(halves));
    EXPECT_EQ(spread.packed_bytes(), even.packed_bytes());
    EXPECT_LT(weighted_loss(spread), weighted_loss(even) / 3);
  }
}

TEST_P(NativeRounding, ConstantAndZeroRowsSurvive) {
  Values values(64, 256);
  for (int64_t column = 0; column < 256; ++column) values(1, column) = 0.25;
  const Tensor flat = upload(values);
  const TileWidths widths = layout.everywhere(3);
  const Tensor silent = Tensor::zeros(device(), 64, 64);
  EXPECT_TRUE(is_close(
      Values(TileRounder(layout, flat, hessian, kTokens, {}).pack(widths, {}, silent).decoded(device())), values, 0));
  const RoundedRows rows = GptqRounder(Tensor::zeros(device(), 256, 256)).round(flat, widths.by_row(device()));
  EXPECT_TRUE(is_close(Values(packed(rows, widths).decoded(device())), values, 0));
}

}  // namespace
}  // namespace headwise
