#include "core/text/merges.h"

#include <queue>

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "kernels/error.h"

namespace headwise {
namespace {

uint64_t pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

MergeReader::MergeReader(std::span<const std::string> tokens, std::string source) : source_(std::move(source)) {
  ids_.reserve(tokens.size());
  for (Token id = 0; id < std::ssize(tokens); ++id) {
    if (!tokens[id].empty()) ids_.emplace(tokens[id], id);
  }
}

Merge MergeReader::read(std::string_view left, std::string_view right) const {
  const auto id = [&](std::string_view token) {
    if (const auto found = ids_.find(token); found != ids_.end()) return found->second;
    throw Error("{} merges '{}' with '{}' but has no token '{}'; restore it from its source", source_, left, right,
                token);
  };
  return {.left = id(left), .right = id(right), .result = id(std::string(left).append(right))};
}

Merge MergeReader::read(std::string_view both) const {
  const size_t space = std::min(both.find(' '), both.size());
  return read(both.substr(0, space), both.substr(std::min(space + 1, both.size())));
}

MergeTable::MergeTable(std::span<const Merge> merges) : slots_(std::bit_ceil(2 * merges.size() + 1)) {
  for (uint32_t rank = 0; rank < merges.size(); ++rank) {
    const uint64_t pair = pack(merges[rank].left, merges[rank].right);
    Slot& slot = slots_[locate(pair)];
    if (slot.pair == kNoPair) slot = {.pair = pair, .rank = rank, .result = merges[rank].result};
  }
}

size_t MergeTable::locate(uint64_t pair) const {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const size_t mask = slots_.size() - 1;
  size_t index = (pair * kGoldenRatio >> 32) & mask;
  while (slots_[index].pair != pair && slots_[index].pair != kNoPair) index = (index + 1) & mask;
  return index;
}

const MergeTable::Slot* MergeTable::find(Token left, Token right) const {
  const Slot& slot = slots_[locate(pack(left, right))];
  return slot.pair == kNoPair ? nullptr : &slot;
}

void MergeTable::apply(std::vector<Token>& word) const {
  constexpr Token kMerged = -1;
  const auto size = static_cast<uint32_t>(word.size());
  if (size < 2) return;
  struct Link {
    uint32_t previous;
    uint32_t next;
  };
  std::vector<Link> links(size);
  for (uint32_t i = 0; i < size; ++i) links[i] = {.previous = i - 1, .next = i + 1};
  const auto merge_at = [&](uint32_t i) {
    return i < size && word[i] != kMerged && links[i].next < size ? find(word[i], word[links[i].next]) : nullptr;
  };

  // Rank, then position. Entries that a merge makes stale stay in the queue, and are known by their rank.
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  const auto offer = [&](uint32_t i) {
    if (const Slot* merge = merge_at(i)) queue.push(pack(merge->rank, i));
  };
  for (uint32_t i = 0; i < size; ++i) offer(i);
  while (!queue.empty()) {
    const uint64_t entry = queue.top();
    queue.pop();
    const auto left = static_cast<uint32_t>(entry);
    const Slot* merge = merge_at(left);
    if (merge == nullptr || pack(merge->rank, left) != entry) continue;
    const uint32_t right = links[left].next;
    word[left] = merge->result;
    word[right] = kMerged;
    links[left].next = links[right].next;
    if (links[left].next < size) links[links[left].next].previous = left;
    offer(links[left].previous);
    offer(left);
  }
  std::erase(word, kMerged);
}

}  // namespace headwise
