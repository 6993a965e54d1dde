#pragma once

#include <variant>

#include "kernels/grids/nonlinear.h"
#include "kernels/grids/small_blocks.h"
#include "kernels/grids/super_blocks.h"

namespace headwise {

using Grid = std::variant<SmallSymmetric<4>, SmallSymmetric<5>, SmallAffine<4>, SmallAffine<5>, EightBit,
                          SuperAffine<4>, SuperAffine<5>, SuperSixBit, SmallNonlinear, SuperNonlinear>;

struct GridShape {
  int64_t block;
  int64_t group;
  int64_t bytes;
};

inline GridShape shape_of(const Grid& grid) {
  return std::visit([]<class G>(G) { return GridShape{G::kBlock, G::kGroup, G::kBytes}; }, grid);
}

}  // namespace headwise
