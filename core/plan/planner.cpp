#include "core/plan/planner.h"

#include <algorithm>
#include <cmath>

#include "core/base/byte_size.h"
#include "core/plan/ceilings.h"

namespace headwise {

bool Plan::rounds_anything() const {
  return std::ranges::any_of(formats, [](const auto& entry) { return entry.second->grid.has_value(); });
}

Planner::Planner(const Architecture& model, int64_t header_bytes, const Curves& curves)
    : model_(model),
      parameters_(model.parameters()),
      header_bytes_(header_bytes),
      fixed_bytes_(header_bytes + gguf_fixed_bytes(model)),
      predicts_(!curves.empty()),
      units_(make_units(model, curves)),
      knapsack_(make_knapsack(units_)) {}

Planner::Planner(const Profile& profile)
    : Planner(profile.architecture, profile.gguf_header_bytes, profile.costs.curves) {}

std::vector<Planner::Unit> Planner::make_units(const Architecture& model, const Curves& curves) {
  std::vector<Unit> units;
  for (const StoredTensor& tensor : gguf_matrices(model)) {
    Unit& unit = units.emplace_back(Unit{.tensor = tensor});
    for (const Format& format : formats()) {
      // A profile prices only the formats that existed when it was made.
      const bool priced = curves.empty() || !format.grid || curves.at(tensor.parts.front()).contains(format.name);
      if (!format.fits(tensor.shape.columns) || !priced) continue;
      double cost = curves.empty() ? tensor.shape.size() * std::pow(4, -format.bits()) : 0;
      for (const WeightId id : tensor.parts) {
        if (!curves.empty() && format.grid) cost += curves.at(id).at(std::string(format.name));
      }
      unit.formats.push_back(&format);
      unit.options.push_back({gguf_matrix_bytes(tensor, format), cost});
    }
  }
  return units;
}

Knapsack Planner::make_knapsack(const std::vector<Unit>& units) {
  std::vector<std::vector<Knapsack::Option>> options(units.size());
  std::ranges::transform(units, options.begin(), &Unit::options);
  return Knapsack(std::move(options));
}

Plan Planner::plan(Target target) const {
  const bool in_bits = target.kind == Target::Kind::bits;
  // The header and the F32 norms put a 16-bit file a little over 16 bits.
  if (in_bits ? target.value >= 16 : target.value >= sixteen_bit().bytes) return sixteen_bit();
  const auto budget = static_cast<int64_t>(in_bits ? target.value * parameters_ / 8 + 1e-3 : target.value);
  if (budget < fixed_bytes_ + knapsack_.least_bytes()) {
    const Plan least = smallest();
    throw Error("the target is below the smallest file for this model, {}; ask for at least --size {} or --bits {:.2f}",
                format_byte_size(least.bytes), least.bytes, std::ceil(least.bits * 100) / 100);
  }
  return plan_of(knapsack_.solve(budget - fixed_bytes_));
}

Plan Planner::smallest() const { return plan_of(knapsack_.solve(knapsack_.least_bytes())); }

Plan Planner::sixteen_bit() const {
  std::vector<int> widest(units_.size());
  std::ranges::transform(units_, widest.begin(), [](const Unit& unit) { return std::ssize(unit.formats) - 1; });
  return plan_of(widest);
}

Plan Planner::plan_of(const std::vector<int>& choice) const {
  Plan plan{.bytes = fixed_bytes_};
  double cost = 0;
  int64_t unread = header_bytes_;
  if (model_.has({Part::positions})) {
    const int64_t bytes = model_.shape({Part::positions}).size() * size_of(NumberType::f32);
    unread += bytes - bytes_read_per_token(model_, {Part::positions}, bytes);
  }
  for (size_t index = 0; index < units_.size(); ++index) {
    const Unit& unit = units_[index];
    const Knapsack::Option& option = unit.options[choice[index]];
    plan.formats[unit.tensor.name] = unit.formats[choice[index]];
    plan.bytes += option.bytes;
    unread += option.bytes - bytes_read_per_token(model_, unit.tensor.parts.front(), option.bytes);
    cost += option.cost;
  }
  plan.bytes_per_token = plan.bytes - unread;
  plan.bits = 8.0 * plan.bytes / parameters_;
  if (predicts_) plan.predicted_kl = cost;
  return plan;
}

}  // namespace headwise
