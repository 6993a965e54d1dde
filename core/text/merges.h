#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/text/vocabulary.h"

namespace headwise {

// Turns merges that are spelled as text into merges of ids. `tokens` must outlive it.
class MergeReader {
 public:
  // `source` names the vocabulary in messages.
  MergeReader(std::span<const std::string> tokens, std::string source);

  Merge read(std::string_view left, std::string_view right) const;
  // From the two halves with a space between them.
  Merge read(std::string_view both) const;

 private:
  std::unordered_map<std::string_view, Token> ids_;
  std::string source_;
};

// The merging step of byte-pair encoding, on ids alone.
class MergeTable {
 public:
  explicit MergeTable(std::span<const Merge> merges);

  // Merges the best-ranked pair of neighbours, the leftmost on ties, until no pair is left. Takes time n log n.
  void apply(std::vector<Token>& word) const;

 private:
  static constexpr uint64_t kNoPair = UINT64_MAX;

  struct Slot {
    uint64_t pair = kNoPair;
    uint32_t rank = 0;
    Token result = 0;
  };

  // The slot that holds the pair, or the empty one where it belongs.
  size_t locate(uint64_t pair) const;
  const Slot* find(Token left, Token right) const;

  std::vector<Slot> slots_;
};

}  // namespace headwise
