#pragma once

#include <cstdint>

// Input past these limits is refused before it can cost time or memory. docs/formats.md lists them for users.
namespace headwise::limits {

constexpr int64_t kJsonBytes = 100'000'000;
constexpr int kJsonDepth = 64;
constexpr int64_t kTextBytes = 1'000'000'000;
constexpr int64_t kLayers = 1024;
constexpr int64_t kHeads = 1024;
constexpr int64_t kHeadSize = 4096;
constexpr int64_t kWidth = 1 << 20;
constexpr int64_t kVocabulary = 1 << 22;
constexpr int64_t kContext = 1 << 30;
constexpr int64_t kShortestWindow = 4;
constexpr int64_t kCalibrationTokens = 1 << 24;

}  // namespace headwise::limits
