#include "kernels/packed.h"

#include <cstring>

#include "kernels/elementwise.h"
#include "kernels/products.h"
#include "kernels/rounding.h"
#include "tests/support/devices.h"

namespace headwise {
namespace {

class Packing : public DeviceTest {
 protected:
  TileWidths random_widths(int group) {
    TileWidths widths{static_cast<int64_t>(1 + random_() % 70), static_cast<int64_t>(group * (1 + random_() % 20)),
                      group};
    if (random_() % 2 == 0) widths.rows = ceil_div(widths.rows, kBand) * kBand;
    widths.bits.resize(widths.bands() * widths.groups());
    for (uint8_t& bits : widths.bits) bits = kNarrowestCode + random_() % (kWidestCode - kNarrowestCode + 1);
    return widths;
  }

 private:
  std::mt19937 random_{3};
};
ON_EVERY_DEVICE(Packing);

// A bit at a time, from the description in docs/formats.md.
Values decoded_by_the_manual(const TileWidths& widths, const std::vector<std::byte>& bytes) {
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  Values values(widths.rows, widths.columns);
  const uint32_t* tile = words.data();
  for (int64_t index = 0; index < std::ssize(widths.bits); ++index) {
    const int bits = widths.bits[index];
    const int64_t first_row = index / widths.groups() * 16;
    for (int64_t row = 0; row < std::min<int64_t>(16, widths.rows - first_row); ++row) {
      for (int column = 0; column < widths.group; ++column) {
        int code = 0;
        for (int bit = 0; bit < bits; ++bit) {
          const int place = column * bits + bit;
          code += static_cast<int>(tile[(1 + place / 32) * 16 + row] >> place % 32 & 1) << bit;
        }
        values(first_row + row, index % widths.groups() * widths.group + column) =
            load(Half{static_cast<uint16_t>(tile[row])}) * code + load(Half{static_cast<uint16_t>(tile[row] >> 16)});
      }
    }
    tile += 16 * (1 + (widths.group * bits + 31) / 32);
  }
  EXPECT_EQ(tile, words.data() + words.size());
  return values;
}

TEST_P(Packing, AnyMixOfWidthsDecodesToItsValuesAsTheManualSays) {
  for (int trial = 0; trial < 18; ++trial) {
    const TileWidths widths = random_widths(16 << trial % 3);
    const RoundedRows rounded = round_within_ranges(normal(widths.rows, widths.columns), widths.by_row(device()));
    const std::vector<std::byte> bytes = PackedRows(rounded.values, rounded.blocks, widths).download_bytes();
    ASSERT_EQ(std::ssize(bytes), widths.packed_bytes());
    EXPECT_TRUE(is_close(decoded_by_the_manual(widths, bytes), Values(rounded.values), 1e-6));

    const PackedRows reopened(device(), widths, std::array{std::span(bytes)});
    EXPECT_TRUE(is_close(Values(reopened.unpacked(0, widths.rows)), Values(rounded.values), 1e-6));
    const Tensor last_and_first = Tensor::upload(device(), std::vector{static_cast<int32_t>(widths.rows - 1), 0});
    EXPECT_TRUE(is_close(Values(reopened.unpacked(last_and_first)),
                         Values(gathered(rounded.values, {.rows = last_and_first})), 1e-6));
  }
}

TEST_P(Packing, TheProductOfPackedCodesIsThatOfTheirValues) {
  for (int trial = 0; trial < 16; ++trial) {
    const TileWidths widths = random_widths(32 << trial % 2);
    const RoundedRows rounded = round_within_ranges(normal(widths.rows, widths.columns), widths.by_row(device()));
    const Tensor inputs = normal(1 + trial % 3, widths.columns);
    const Tensor expected = normal(inputs.rows(), widths.rows);
    const Tensor actual = copied(expected);
    const bool accumulate = trial % 4 < 2;
    multiply(inputs, transposed(rounded.values), expected, {.accumulate = accumulate});
    PackedRows(rounded.values, rounded.blocks, widths).multiply(inputs, actual, accumulate);
    EXPECT_TRUE(is_close(Values(actual), Values(expected), 3e-5)) << trial;
  }
}

TEST_P(Packing, SixteenBitRowsAreMultipliedAsTheyAre) {
  for (const NumberType type : {NumberType::f16, NumberType::bf16}) {
    const Tensor matrix = normal(37, 200, type);
    const Tensor inputs = normal(2, 200);
    const Tensor expected = normal(2, 37);
    const Tensor actual = copied(expected);
    multiply(inputs, transposed(copied(matrix)), expected, {.accumulate = true});
    multiply_stored(matrix, inputs, actual, true);
    EXPECT_TRUE(is_close(Values(actual), Values(expected), 1e-5));
  }
}

}  // namespace
}  // namespace headwise
