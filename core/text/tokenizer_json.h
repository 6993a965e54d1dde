#pragma once

#include "core/base/files.h"
#include "core/text/vocabulary.h"

namespace headwise {

// What tokenizer.json alone says. Of the special tokens, that is only a begin token that it adds to every text.
Vocabulary read_tokenizer_json(const Path& path);

}  // namespace headwise
