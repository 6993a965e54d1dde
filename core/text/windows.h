#pragma once

#include <span>
#include <vector>

#include "core/text/vocabulary.h"

namespace headwise {

// Sequences of one length, each of which the model reads from a fresh start.
struct Windows {
  int64_t length = 0;
  std::vector<Token> tokens;

  int64_t size() const { return std::ssize(tokens); }
  int64_t count() const { return length > 0 ? size() / length : 0; }
  std::span<const Token> window(int64_t index) const { return std::span(tokens).subspan(index * length, length); }
  void append(std::span<const Token> more) { tokens.insert(tokens.end(), more.begin(), more.end()); }
};

// Where the model wants a begin token, one goes before the text. llama-perplexity also has it replace the first token
// of every window.
enum class BeginToken { once, in_every_window };

// Consecutive windows.
Windows cut_windows(std::vector<Token> tokens, int64_t length, const Vocabulary& vocabulary,
                    BeginToken begin = BeginToken::in_every_window);

struct WindowSplit {
  Windows chosen;
  Windows rest;
};

// Chooses up to `count` windows, evenly spread.
WindowSplit spread_windows(const Windows& windows, int64_t count);

}  // namespace headwise
