#pragma once

#include "core/profile/cost_model.h"

namespace headwise {

// For each matrix, the KL that it is predicted to add in each format that fits it, by the format's name.
using Curves = std::map<WeightId, std::map<std::string, double, std::less<>>>;

struct Costs {
  Balance balance;
  Curves curves;
};

struct CostOptions {
  bool keep_basis = false;
  uint32_t seed = 0;
};

// Balances each layer, then finds its curves by really rounding a sample of each matrix's rows.
Costs measure_costs(const Weights& weights, const Sensitivities& sensitivities, Hessians& hessians,
                    const CostOptions& options, Device& device, const Progress& progress);

struct RowSample {
  std::vector<int32_t> rows;
  std::vector<double> multiples;  // How many rows each one stands for.
};

// About `count` distinct rows, each drawn with a chance in proportion to its size; large ones are certain.
// `offset`, from 0 to 1, is the only randomness.
RowSample sample_rows(std::span<const double> sizes, int64_t count, double offset);

}  // namespace headwise
