#pragma once

#include "core/text/vocabulary.h"

namespace headwise {

// What tokenizer.json alone says. Of the special tokens, that is only a begin token that it adds to every text.
Vocabulary read_tokenizer_json(const Json& root, const std::string& source);

}  // namespace headwise
