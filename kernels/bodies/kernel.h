#pragma once

#include <variant>

#include "kernels/bodies/attention.h"
#include "kernels/bodies/distributions.h"
#include "kernels/bodies/elementwise.h"
#include "kernels/bodies/layers.h"
#include "kernels/bodies/reductions.h"
#include "kernels/bodies/rounding.h"
#include "kernels/grids/grid.h"

namespace headwise {

template <class>
struct KernelsFor;

template <class... Grids>
struct KernelsFor<std::variant<Grids...>> {
  using Any = std::variant<ScaleKernel, TransposeKernel, GatherKernel, AddKernel, UpperTriangleKernel, RowSquaresKernel,
                           RowPeaksKernel, ColumnSumsKernel, NormKernel, NormBackwardKernel, ActivateKernel,
                           ActivateBackwardKernel, MoveHeadsKernel, SoftmaxKernel, SoftmaxBackwardKernel, CompareKernel,
                           FisherKernel, DescribeAttentionKernel, PlainRoundingKernel, FeedbackKernel<Grids>...,
                           PackKernel<Grids>...>;
};

// Any kernel. Listing one above is all it takes to build it for every device.
struct Kernel {
  KernelsFor<Grid>::Any body;
};

}  // namespace headwise
