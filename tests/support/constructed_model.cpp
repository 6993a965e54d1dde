#include "tests/support/constructed_model.h"

#include "core/model/config.h"

namespace headwise {
namespace {

// Words, positions and a head's elements are as many, so that each can be one channel.
constexpr int64_t kSize = 64;
// The stream has four slots of channels.
constexpr int64_t kToken = 0, kPosition = kSize, kPrevious = 2 * kSize, kConstant = 3 * kSize;

}  // namespace

ConstructedModel::ConstructedModel(uint32_t seed)
    : seed_(seed),
      model_(read_architecture(Config({{"model_type", "gpt2"},
                                       {"vocab_size", kSize},
                                       {"n_embd", 4 * kSize},
                                       {"n_head", 4},
                                       {"n_layer", 2},
                                       {"n_inner", 32},
                                       {"n_positions", kSize}},
                                      "config"))) {
  for (const WeightId id : model_.weights())
    values_[id].assign(model_.shape(id).size(), id.is_vector() && !id.bias ? 1 : 0);
  std::mt19937 random(seed);
  const auto between = [&](float low, float high) { return low + (high - low) * (random() * 0x1p-32F); };
  const auto head = [](int64_t index) { return index * kSize; };
  const WeightId query0{Part::query, 0}, key0{Part::key, 0}, query1{Part::query, 1}, key1{Part::key, 1};
  const auto offset = static_cast<int64_t>(random() % 4);
  const float offset_sharpness = between(0.4F, 1);
  const float match_sharpness = between(1, 2);
  const float decay = between(0.9F, 2);

  // 0.1 rests on the first token, and 0.2, having no weights, looks everywhere alike.
  set(query0, head(1), kConstant, 1);
  set(key0, head(1), kPosition, between(0.6F, 1));
  for (int64_t i = 0; i < kSize; ++i) {
    set({Part::embedding}, i, kToken + i, 1);
    set({Part::positions}, i, kPosition + i, 1);
    set({Part::positions}, i, kConstant, 1);
    for (int64_t index = 0; index < 4; ++index) {
      for (const int layer : {0, 1}) set({Part::value, layer}, head(index) + i, kToken + i, 1);
    }
    // 0.0 looks one back and copies that token. 0.3 looks at another fixed offset.
    set(query0, (i + kSize - 1) % kSize, kPosition + i, 1);
    set(key0, i, kPosition + i, 1);
    set({Part::output, 0}, kPrevious + i, i, 0.1F);
    set(query0, head(3) + (i + kSize - offset) % kSize, kPosition + i, 1);
    set(key0, head(3) + i, kPosition + i, offset_sharpness);
    // 1.0 looks for a position whose previous token is the current one.
    set(query1, i, kToken + i, 1);
    set(key1, i, kPrevious + i, match_sharpness);
    // 1.2 leans gently toward recent tokens, whatever they are.
    set(query1, head(2), kConstant, 1);
    set(key1, head(2), kPosition + i, decay * i / kSize);
  }
  // In 1.1 and 1.3 each word has its own likings among the others.
  for (const int64_t index : {1, 3}) {
    const float spread = between(0.7F, 1.3F);
    for (int64_t i = 0; i < kSize; ++i) {
      set(query1, head(index) + i, kToken + i, 1);
      for (int64_t j = 0; j < kSize; ++j) set(key1, head(index) + i, kToken + j, between(-spread, spread));
    }
  }
}

void ConstructedModel::set(WeightId id, int64_t row, int64_t column, float value) {
  values_[id][row * model_.shape(id).columns + column] = value;
}

Tensor ConstructedModel::load(Device& device, WeightId id) const {
  return Tensor::upload(device, values_.at(id), model_.shape(id).rows);
}

std::vector<HeadProfile> ConstructedModel::heads(const Compute& compute) const {
  std::mt19937 random(seed_);
  Windows text{kSize, std::vector<Token>(4 * kSize)};
  for (Token& token : text.tokens) token = static_cast<Token>(random() % kSize);
  std::vector<HeadProfile> profiles = profile_heads(*this, text, seed_, compute, {});
  assign_roles(profiles);
  return profiles;
}

}  // namespace headwise
