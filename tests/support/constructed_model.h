#pragma once

#include <map>

#include "core/profile/heads.h"

namespace headwise {

// A GPT-2 built by hand, so that each head's role is known. The seed sets how sharp each one is.
class ConstructedModel : public Weights {
 public:
  // Of each head, in order of layer and then head.
  static constexpr std::array kKnownRoles{Role::positional, Role::residual,  Role::residual, Role::positional,
                                          Role::induction,  Role::retrieval, Role::semantic, Role::retrieval};

  explicit ConstructedModel(uint32_t seed);

  const Architecture& architecture() const override { return model_; }
  Tensor load(Device& device, WeightId id) const override;

  // As they are profiled on random text.
  std::vector<HeadProfile> heads(const Compute& compute) const;

 private:
  void set(WeightId id, int64_t row, int64_t column, float value);

  uint32_t seed_;
  Architecture model_;
  std::map<WeightId, std::vector<float>> values_;
};

}  // namespace headwise
