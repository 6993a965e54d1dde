#include "core/plan/native_planner.h"

#include <algorithm>
#include <cmath>

#include "core/export/native_file.h"
#include "core/plan/ceilings.h"
#include "core/plan/fraq_widths.h"
#include "core/plan/knapsack.h"

namespace headwise {
namespace {

struct Unit {
  WeightId matrix;
  int64_t index;
  UnitLayout layout;
  int held;  // Its half bits, or zero if it is free.
  int most;  // Only a whole matrix can stay in 16 bits.
};

// The half bits of each unit.
using Choice = std::vector<int>;

class NativePlanner {
 public:
  NativePlanner(const Profile& profile, const Recipe& recipe)
      : profile_(profile), model_(profile.architecture), recipe_(recipe) {
    check_fits_native_grid(model_);
    // Papers leave the embedding and head alone, and so do their methods here.
    const bool keeps_tables = recipe.method != Method::headwise || recipe.target.kind == Target::Kind::code_bits;
    const PinnedUnits pinned = resolve_pins(recipe.pins, model_, profile.heads);
    for (const WeightId id : model_.matrices()) {
      first_units_[id] = units_.size();
      const int most = std::ranges::max(pinned.at(id)) > 0 ? kMostHalves : kSixteenBitHalves;
      for (int64_t index = 0; index < std::ssize(pinned.at(id)); ++index) {
        const int held = pinned.at(id)[index];
        units_.push_back({id, index, UnitLayout(model_, id),
                          held == 0 && keeps_tables && !id.in_block() ? kSixteenBitHalves : held, most});
      }
    }
    fixed_bytes_ = profile.native_header_bytes;
    for (const WeightId id : model_.weights()) fixed_bytes_ += id.is_matrix() ? 0 : native_unpacked_bytes(model_, id);
  }

  Choice at_one_width(int halves) const {
    Choice choice(units_.size());
    std::ranges::transform(units_, choice.begin(),
                           [&](const Unit& unit) { return unit.held > 0 ? unit.held : std::min(halves, unit.most); });
    return choice;
  }

  int64_t bytes_of(const Choice& choice) const {
    int64_t bytes = fixed_bytes_;
    for (size_t index = 0; index < units_.size(); ++index) bytes += unit_bytes(units_[index], choice[index]);
    return bytes;
  }

  Plan plan(int64_t budget) const {
    const Choice smallest = at_one_width(kLeastHalves);
    if (budget < bytes_of(smallest)) refuse_target(plan_of(smallest, true), !recipe_.pins.empty());
    if (const Choice exact = at_one_width(kSixteenBitHalves); budget >= bytes_of(exact)) return plan_of(exact, true);
    if (is_priced() && !recipe_.one_width) return plan_of(by_cost(budget), false);
    if (recipe_.method == Method::fraq && !profile_.heads.empty()) return by_role(budget);
    return plan_of(widened(smallest, budget, true), true);
  }

 private:
  bool is_priced() const { return recipe_.method == Method::headwise && !profile_.costs.unit_curves.empty(); }

  int64_t unit_bytes(const Unit& unit, int halves) const {
    if (halves == kSixteenBitHalves) return native_unpacked_bytes(model_, unit.matrix) / unit.layout.units();
    const bool pays_for_scales = unit.index == 0 && has_column_scales(model_, unit.matrix);
    return unit.layout.unit_bytes(halves) +
           (pays_for_scales ? model_.shape(unit.matrix).columns * size_of(NumberType::f32) : 0);
  }

  // Spends the rest of the budget on the narrowest free units, half a bit at a time and the earlier ones first.
  Choice widened(Choice choice, int64_t budget, bool with_heads) const {
    budget -= bytes_of(choice);
    for (int halves = kLeastHalves + 1; halves <= kMostHalves; ++halves) {
      for (size_t index = 0; index < units_.size(); ++index) {
        const Unit& unit = units_[index];
        if (unit.held > 0 || choice[index] >= halves || (!with_heads && has_head_units(unit.matrix.part))) continue;
        budget -= unit_bytes(unit, halves) - unit_bytes(unit, halves - 1);
        if (budget < 0) return choice;
        choice[index] = halves;
      }
    }
    return choice;
  }

  // A unit that is idle on the calibration text may work on another, so its cost is drawn toward its matrix's mean.
  Choice by_cost(int64_t budget) const {
    constexpr double kShrinkage = 0.3;
    std::map<WeightId, WidthCurve> means;
    for (const auto& [id, curves] : profile_.costs.unit_curves) {
      for (const WidthCurve& curve : curves) {
        for (size_t i = 0; i < curve.values.size(); ++i) means[id].values[i] += curve.values[i] / std::ssize(curves);
      }
    }
    std::vector<std::vector<int>> widths(units_.size());
    std::vector<std::vector<Knapsack::Option>> options(units_.size());
    for (size_t index = 0; index < units_.size(); ++index) {
      const Unit& unit = units_[index];
      for (int halves = kLeastHalves; unit.held == 0 && halves <= kMostHalves; ++halves)
        widths[index].push_back(halves);
      if (unit.held > 0 || !unit.matrix.in_block())
        widths[index].push_back(unit.held > 0 ? unit.held : kSixteenBitHalves);
      for (const int halves : widths[index]) {
        options[index].push_back(
            {unit_bytes(unit, halves), std::lerp(cost_of(unit, halves), means[unit.matrix].at(halves), kShrinkage)});
      }
    }
    Choice choice = Knapsack(std::move(options)).solve(budget - fixed_bytes_);
    for (size_t index = 0; index < units_.size(); ++index) choice[index] = widths[index][choice[index]];
    return choice;
  }

  double cost_of(const Unit& unit, int halves) const {
    return profile_.costs.unit_curves.at(unit.matrix).at(unit.index).at(halves);
  }

  // The MLP stays at the target, and the heads share out the rest. What whole roles cannot spend goes back to the MLP.
  Plan by_role(int64_t budget) const {
    std::mt19937 random(profile_.provenance.seed);
    const std::vector<HeadProfile> heads =
        recipe_.fraq.random_roles ? with_shuffled_roles(profile_.heads, random) : profile_.heads;
    Choice choice = widened(at_one_width(kLeastHalves), budget, true);
    FraqWidths widths;
    if (recipe_.fraq.widths != FraqOptions::Widths::even) {
      widths = fraq_widths(heads, model_, recipe_.fraq, [&](const std::vector<int>& halves) {
        return bytes_of(with_head_widths(choice, halves)) <= budget;
      });
      choice = widened(with_head_widths(choice, widths.halves), budget, false);
    }
    Plan plan = plan_of(choice, true);
    plan.heads = heads;
    plan.role_bits = widths.role_bits;
    return plan;
  }

  // A K or V that heads share gets their rounded mean.
  Choice with_head_widths(Choice choice, const std::vector<int>& halves) const {
    std::map<size_t, std::pair<double, int>> sums;
    for (size_t index = 0; index < halves.size(); ++index) {
      const HeadProfile& head = profile_.heads[index];
      for (const Part part : {Part::query, Part::key, Part::value, Part::output}) {
        const WeightId id{part, head.layer};
        auto& [sum, count] = sums[first_units_.at(id) + unit_of_head(model_, id, head.head)];
        sum += halves[index];
        ++count;
      }
    }
    for (const auto& [unit, sum] : sums) {
      if (units_[unit].held == 0) choice[unit] = static_cast<int>(std::lround(sum.first / sum.second));
    }
    return choice;
  }

  Plan plan_of(const Choice& choice, bool even) const {
    Plan plan{.bytes = bytes_of(choice)};
    plan.bits = 8.0 * plan.bytes / model_.parameters();
    for (const WeightId id : model_.weights()) {
      if (!id.is_matrix()) plan.bytes_per_token += bytes_read_per_token(model_, id, native_unpacked_bytes(model_, id));
    }
    // The curves are for widths that are spread over a unit's tiles.
    if (is_priced() && !even) plan.predicted_kl = 0;
    for (size_t index = 0; index < units_.size(); ++index) {
      const Unit& unit = units_[index];
      plan.bytes_per_token += bytes_read_per_token(model_, unit.matrix, unit_bytes(unit, choice[index]));
      if (plan.predicted_kl) *plan.predicted_kl += cost_of(unit, choice[index]);
      if (choice[index] != kSixteenBitHalves)
        plan.widths[unit.matrix].push_back({choice[index], even || unit.held > 0});
    }
    return plan;
  }

  const Profile& profile_;
  const Architecture& model_;
  const Recipe& recipe_;
  std::vector<Unit> units_;
  std::map<WeightId, size_t> first_units_;
  int64_t fixed_bytes_;
};

// Pins can take more than the target has. Then the message names the least width that would pay for them.
void check_code_bits(Target target, const NativePlanner& pinned, const Profile& profile) {
  const int64_t least = pinned.bytes_of(pinned.at_one_width(kLeastHalves));
  for (auto halves = static_cast<int>(2 * target.value); halves <= kMostHalves; ++halves) {
    const double bits = halves / 2.0;
    if (without_code_bits({target.kind, bits}, profile).value < least) continue;
    if (bits == target.value) return;
    throw Error("the pins take more than {} code bits allow; ask for at least --code-bits {}", target.value, bits);
  }
}

}  // namespace

Target without_code_bits(Target target, const Profile& profile) {
  if (target.kind != Target::Kind::code_bits) return target;
  if (target.value >= 16) return {Target::Kind::bits, 16};
  const Recipe unpinned{.target = target};
  const NativePlanner planner(profile, unpinned);
  return {Target::Kind::bytes,
          static_cast<double>(planner.bytes_of(planner.at_one_width(static_cast<int>(2 * target.value))))};
}

Plan plan_native(const Profile& profile, const Recipe& recipe) {
  const Target target = without_code_bits(recipe.target, profile);
  // The header and the F32 norms put a 16-bit file a little over 16 bits.
  const bool is_exact = target.kind == Target::Kind::bits && target.value >= 16;
  const NativePlanner planner(profile, recipe);
  if (recipe.target.kind == Target::Kind::code_bits) check_code_bits(recipe.target, planner, profile);
  return planner.plan(is_exact ? std::numeric_limits<int64_t>::max() : budget_of(target, profile.architecture));
}

}  // namespace headwise
