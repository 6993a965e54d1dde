#pragma once

#include <optional>

#include "core/export/gguf_file.h"
#include "core/plan/knapsack.h"
#include "core/profile/profile.h"

namespace headwise {

struct Target {
  enum class Kind { bytes, bits };

  Kind kind;
  double value;  // The whole file, at most: in bytes, or in bits for each of the model's weights.
};

struct Plan {
  FormatChoice formats;
  int64_t bytes = 0;  // Exactly what the file will have.
  int64_t bytes_per_token = 0;
  double bits = 0;
  std::optional<double> predicted_kl;

  bool rounds_anything() const;
};

// Gives each matrix of a GGUF file a format. It needs no weights and takes milliseconds.
class Planner {
 public:
  // Without curves, every weight counts the same, so a plan is as near to one width everywhere as formats allow.
  Planner(const Architecture& model, int64_t header_bytes, const Curves& curves = {});
  explicit Planner(const Profile& profile);

  // Refuses a target below smallest(), and names that size.
  Plan plan(Target target) const;
  Plan smallest() const;
  Plan sixteen_bit() const;

 private:
  struct Unit {
    StoredTensor tensor;
    std::vector<const Format*> formats;
    std::vector<Knapsack::Option> options;
  };

  static std::vector<Unit> make_units(const Architecture& model, const Curves& curves);
  static Knapsack make_knapsack(const std::vector<Unit>& units);
  Plan plan_of(const std::vector<int>& choice) const;

  Architecture model_;
  int64_t parameters_;
  int64_t header_bytes_;
  int64_t fixed_bytes_;
  bool predicts_;
  std::vector<Unit> units_;
  Knapsack knapsack_;
};

}  // namespace headwise
