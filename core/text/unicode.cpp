#include "core/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace headwise {
namespace {

struct Character {
  int32_t code = -1;
  utf8proc_ssize_t size = 0;  // Negative if the bytes are not valid.
};

Character read_character(std::string_view text) {
  Character character;
  character.size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character.code);
  return character;
}

void append_character(int32_t code, std::string& text) {
  std::array<char, 4> bytes{};
  text.append(bytes.data(), utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(bytes.data())));
}

struct Range {
  int32_t first;
  int32_t last;
};

// What Unicode 10 to 17 added that reorders or composes. To Hugging Face these are unassigned, and stay as they are.
constexpr auto kAfterUnicode9 = std::to_array<Range>(
    {{0x7FD, 0x7FD},     {0x897, 0x89F},     {0x8CA, 0x8D3},     {0x9FE, 0x9FE},     {0xC3C, 0xC3C},
     {0xD3B, 0xD3C},     {0xEBA, 0xEBA},     {0x1715, 0x1715},   {0x1ABF, 0x1AFF},   {0x1DF6, 0x1DFA},
     {0xA82C, 0xA82C},   {0x105C0, 0x105FF}, {0x10D00, 0x10D8F}, {0x10E80, 0x10FFF}, {0x11070, 0x11070},
     {0x1133B, 0x1133B}, {0x11380, 0x113FF}, {0x1145E, 0x1145E}, {0x11800, 0x1184F}, {0x11900, 0x11AAF},
     {0x11D00, 0x11F5F}, {0x16100, 0x1613F}, {0x16D40, 0x16D7F}, {0x16FF0, 0x16FF1}, {0x1E030, 0x1E6FF}});

bool is_after_unicode_9(int32_t code) {
  const auto range = std::ranges::lower_bound(kAfterUnicode9, code, {}, &Range::last);
  return range != kAfterUnicode9.end() && range->first <= code;
}

int combining_class(int32_t code) { return utf8proc_get_property(code)->combining_class; }

// Moves decomposed `codes` onto `text`, composed. utf8proc's own ordering takes time quadratic in a run of marks.
void compose(std::vector<int32_t>& codes, std::string& text) {
  if (codes.size() > 1) {
    const auto is_mark = [](int32_t code) { return combining_class(code) != 0; };
    for (auto end = codes.begin(); end != codes.end();) {
      const auto begin = std::find_if(end, codes.end(), is_mark);
      end = std::find_if_not(begin, codes.end(), is_mark);
      std::ranges::stable_sort(begin, end, {}, combining_class);
    }
    constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), kOptions));
  }
  for (const int32_t code : codes) append_character(code, text);
  codes.clear();
}

// Printable bytes stand for themselves, and the others take the characters from U+0100 in order.
constexpr auto kAlphabet = [] {
  std::array<int32_t, 256> codes{};
  int32_t spare = 256;
  for (int32_t byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    codes[byte] = printable ? byte : spare++;
  }
  return codes;
}();

constexpr auto kByteOfCode = [] {
  std::array<int16_t, std::ranges::max(kAlphabet) + 1> bytes{};
  bytes.fill(-1);
  for (int16_t byte = 0; byte < 256; ++byte) bytes[kAlphabet[byte]] = byte;
  return bytes;
}();

}  // namespace

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const auto size = static_cast<unsigned char>(text[offset]) < 0x80 ? 1 : read_character(text.substr(offset)).size;
    if (size < 0) return offset;
    offset += size;
  }
  return std::nullopt;
}

std::string_view first_character(std::string_view text) { return text.substr(0, read_character(text).size); }

std::string_view last_character(std::string_view text) {
  size_t begin = text.size() - 1;
  while ((text[begin] & 0xC0) == 0x80) --begin;
  return text.substr(begin);
}

std::string to_nfc(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  std::vector<int32_t> pending;
  while (!text.empty()) {
    const auto [code, size] = read_character(text);
    text.remove_prefix(size);
    if (code < 0x80) {  // Joins nothing before it, though a mark may follow.
      compose(pending, result);
      pending.push_back(code);
    } else if (is_after_unicode_9(code)) {
      compose(pending, result);
      append_character(code, result);
    } else {
      std::array<int32_t, 4> parts{};  // The longest canonical decomposition has four.
      const auto count = utf8proc_decompose_char(code, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
      pending.insert(pending.end(), parts.begin(), parts.begin() + std::min(count, std::ssize(parts)));
    }
  }
  compose(pending, result);
  return result;
}

std::string spell_byte(unsigned char byte) {
  std::string spelling;
  append_character(kAlphabet[byte], spelling);
  return spelling;
}

std::optional<std::string> spelled_bytes(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const auto [code, size] = read_character(spelling);
    if (size < 0 || code >= std::ssize(kByteOfCode) || kByteOfCode[code] < 0) return std::nullopt;
    bytes += static_cast<char>(kByteOfCode[code]);
    spelling.remove_prefix(size);
  }
  return bytes;
}

}  // namespace headwise
