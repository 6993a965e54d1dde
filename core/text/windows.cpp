#include "core/text/windows.h"

#include <algorithm>

namespace headwise {

Windows cut_windows(std::vector<Token> tokens, int64_t length, const Vocabulary& vocabulary, BeginToken begin) {
  const bool begins = vocabulary.adds_begin_token && vocabulary.begin_token;
  if (begins) tokens.insert(tokens.begin(), *vocabulary.begin_token);
  tokens.resize(tokens.size() / length * length);
  const bool repeats = begins && begin == BeginToken::in_every_window;
  for (size_t first = 0; repeats && first < tokens.size(); first += length) tokens[first] = *vocabulary.begin_token;
  return {length, std::move(tokens)};
}

WindowSplit spread_windows(const Windows& windows, int64_t count) {
  const int64_t total = windows.count();
  count = std::min(count, total);
  WindowSplit split{.chosen = {.length = windows.length}, .rest = {.length = windows.length}};
  for (int64_t index = 0; index < total; ++index) {
    const int64_t taken = split.chosen.count();
    const bool due = taken < count && index == (2 * taken + 1) * total / (2 * count);
    (due ? split.chosen : split.rest).append(windows.window(index));
  }
  return split;
}

}  // namespace headwise
