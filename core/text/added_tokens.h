#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/text/vocabulary.h"

namespace headwise {

// Plain text and the added token that follows it. Either may be absent.
struct Segment {
  std::string_view text;
  std::optional<Token> token;
};

// Finds added tokens in text: the leftmost first, and of those that start together the longest.
class AddedTokenFinder {
 public:
  void add(std::string_view spelling, const AddedToken& token);

  // Both the spellings and `text` must be valid UTF-8.
  std::vector<Segment> cut(std::string_view text, bool with_special) const;

 private:
  struct Match {
    const AddedToken* token = nullptr;
    size_t size = 0;
  };

  Match longest_prefix(std::string_view text) const;

  // A trie. Nodes are numbered from the root, 0, and an edge is keyed by its node and its byte.
  std::unordered_map<uint64_t, size_t> edges_;
  std::unordered_map<size_t, AddedToken> tokens_;
  std::bitset<256> first_bytes_;
};

}  // namespace headwise
