#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace headwise {

// The offset of the first byte that is not part of a valid character.
std::optional<size_t> find_invalid_utf8(std::string_view text);

// These take valid UTF-8 that is not empty.
std::string_view first_character(std::string_view text);
std::string_view last_character(std::string_view text);

// Normalization form C as Hugging Face computes it, which is by Unicode 9. `text` must be valid UTF-8.
std::string to_nfc(std::string_view text);

// Byte-level vocabularies spell each byte as one printable character, such as Ġ for a space.
std::string spell_byte(unsigned char byte);
// The bytes that `spelling` stands for, or nothing if it has a character from outside that alphabet.
std::optional<std::string> spelled_bytes(std::string_view spelling);

}  // namespace headwise
