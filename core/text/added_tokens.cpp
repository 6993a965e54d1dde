#include "core/text/added_tokens.h"

#include <algorithm>

#include "core/text/regex.h"
#include "core/text/unicode.h"

namespace headwise {
namespace {

uint64_t edge(size_t node, char byte) { return node << 8 | static_cast<unsigned char>(byte); }

bool is_space(std::string_view character) {
  static const Regex space(R"(\p{White_Space})");
  return space.find(character).has_value();
}

bool is_part_of_word(std::string_view character) {
  static const Regex word(R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])");
  return word.find(character).has_value();
}

bool stands_alone(std::string_view text, size_t begin, size_t end) {
  return (begin == 0 || !is_part_of_word(last_character(text.substr(0, begin)))) &&
         (end == text.size() || !is_part_of_word(first_character(text.substr(end))));
}

size_t skip_space_backward(std::string_view text, size_t offset, size_t floor) {
  while (offset > floor) {
    const std::string_view character = last_character(text.substr(0, offset));
    if (!is_space(character)) break;
    offset -= character.size();
  }
  return std::max(offset, floor);
}

size_t skip_space_forward(std::string_view text, size_t offset) {
  while (offset < text.size()) {
    const std::string_view character = first_character(text.substr(offset));
    if (!is_space(character)) break;
    offset += character.size();
  }
  return offset;
}

}  // namespace

void AddedTokenFinder::add(std::string_view spelling, const AddedToken& token) {
  if (spelling.empty()) return;
  first_bytes_.set(static_cast<unsigned char>(spelling.front()));
  size_t node = 0;
  for (const char byte : spelling) node = edges_.try_emplace(edge(node, byte), edges_.size() + 1).first->second;
  tokens_[node] = token;
}

AddedTokenFinder::Match AddedTokenFinder::longest_prefix(std::string_view text) const {
  Match match;
  if (!first_bytes_[static_cast<unsigned char>(text.front())]) return match;
  for (size_t size = 0, node = 0; size < text.size();) {
    const auto next = edges_.find(edge(node, text[size++]));
    if (next == edges_.end()) break;
    node = next->second;
    if (const auto found = tokens_.find(node); found != tokens_.end()) match = {.token = &found->second, .size = size};
  }
  return match;
}

std::vector<Segment> AddedTokenFinder::cut(std::string_view text, bool with_special) const {
  std::vector<Segment> segments;
  size_t done = 0;
  size_t space_end = 0;  // Remembered so that no run of white space is crossed twice.
  // As in Hugging Face, the search goes on from the end of a match, even one that is passed over or swallows more.
  for (size_t offset = 0; offset < text.size();) {
    const auto [token, size] = longest_prefix(text.substr(offset));
    size_t begin = offset;
    offset += std::max<size_t>(size, 1);
    if (token == nullptr || (token->special && !with_special)) continue;
    if (token->single_word && !stands_alone(text, begin, offset)) continue;
    if (token->strips_left) begin = skip_space_backward(text, begin, done);
    if (token->strips_right) space_end = skip_space_forward(text, std::max(offset, space_end));
    const size_t end = token->strips_right ? space_end : offset;
    if (begin >= end) continue;
    segments.push_back({.text = text.substr(done, std::max(begin, done) - done), .token = token->token});
    done = end;
  }
  segments.push_back({.text = text.substr(done)});
  return segments;
}

}  // namespace headwise
