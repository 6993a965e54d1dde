#include "core/plan/fraq_widths.h"

#include <algorithm>
#include <numeric>

#include "core/plan/width_program.h"

namespace headwise {
namespace {

// What FRAQ reports for Llama-2-7B at a mean of 3 bits, in half bits and in the order of kRoles.
constexpr std::array kPublishedHalves{11, 8, 7, 5, 4};

// Heads that get one width.
struct Classes {
  Classes(std::span<const HeadProfile> heads, const Architecture& model, const FraqOptions& options) {
    int64_t unit = 0;
    for (const LayerShape& layer : model.layers) unit = std::gcd(unit, layer.head_size);
    std::map<std::string, size_t> indices;
    for (const HeadProfile& head : heads) {
      const auto [entry, is_new] = indices.emplace(name_for(head, options), names.size());
      if (is_new) {
        names.push_back(entry->first);
        roles.push_back(head.role);
        costs.emplace_back();
      }
      of_head.push_back(entry->second);
      add_head(head, model.layers[head.layer].head_size / unit, costs[entry->second]);
    }
  }

  static std::string name_for(const HeadProfile& head, const FraqOptions& options) {
    if (options.widths == FraqOptions::Widths::per_head) return std::format("{}.{}", head.layer, head.head);
    if (!options.split_retrieval || head.role != Role::retrieval) return std::string(name_of(head.role));
    return is_global(head.features) ? "global retrieval" : "local retrieval";
  }

  // A half bit alternates two widths, so it costs the mean of theirs.
  static void add_head(const HeadProfile& head, int64_t weight, WidthProgram::Class& heads) {
    heads.weight += weight;
    for (size_t step = 0; step < heads.costs.size(); ++step) {
      heads.costs[step] += weight * (head.qfs[step / 2] + head.qfs[(step + 1) / 2]) / 2;
    }
  }

  std::vector<int> for_heads(const std::vector<int>& halves) const {
    std::vector<int> result(of_head.size());
    std::ranges::transform(of_head, result.begin(), [&](size_t index) { return halves[index]; });
    return result;
  }

  std::vector<std::string> names;
  std::vector<Role> roles;
  std::vector<WidthProgram::Class> costs;
  std::vector<size_t> of_head;
};

// A shared K and V take a rounded mean, so bytes are only nearly in proportion to the program's budget.
std::vector<int> solved_widths(const Classes& classes, const HeadsFit& fits) {
  const WidthProgram program(classes.costs);
  int64_t fitting = 0;
  for (int64_t too_much = program.full_budget() + 1; too_much - fitting > 1;) {
    const int64_t budget = std::midpoint(fitting, too_much);
    (fits(classes.for_heads(program.solve(budget))) ? fitting : too_much) = budget;
  }
  return program.solve(fitting);
}

// The published widths, all lowered or raised alike to meet the budget. What is left goes to the wider roles first.
std::vector<int> published_widths(const Classes& classes, const HeadsFit& fits) {
  std::vector<int> halves(classes.roles.size(), WidthProgram::kLeast);
  for (int shift = WidthProgram::kLeast - kPublishedHalves.front(); shift <= WidthProgram::kMost; ++shift) {
    bool is_spent = false;
    for (const Role role : kRoles) {
      std::vector<int> raised = halves;
      for (size_t index = 0; index < raised.size(); ++index) {
        if (classes.roles[index] != role) continue;
        raised[index] =
            std::clamp(kPublishedHalves[static_cast<size_t>(role)] + shift, WidthProgram::kLeast, WidthProgram::kMost);
      }
      const bool fitting = fits(classes.for_heads(raised));
      if (fitting) halves = raised;
      is_spent = is_spent || !fitting;
    }
    if (is_spent) break;
  }
  return halves;
}

}  // namespace

FraqWidths fraq_widths(std::span<const HeadProfile> heads, const Architecture& model, const FraqOptions& options,
                       const HeadsFit& fits) {
  const Classes classes(heads, model, options);
  const std::vector<int> halves =
      options.widths == FraqOptions::Widths::published ? published_widths(classes, fits) : solved_widths(classes, fits);
  FraqWidths result{.halves = classes.for_heads(halves)};
  for (size_t index = 0; options.widths != FraqOptions::Widths::per_head && index < halves.size(); ++index) {
    result.role_bits[classes.names[index]] = halves[index] / 2.0;
  }
  return result;
}

}  // namespace headwise
