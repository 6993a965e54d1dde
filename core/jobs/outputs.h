#pragma once

#include <optional>
#include <vector>

#include "core/model/model.h"

namespace headwise {

// Refuses outputs that would replace each other, an input, or a file that the model is read from.
void check_outputs_spare_inputs(const std::vector<std::optional<Path>>& outputs, const ModelLocation& model,
                                const std::vector<std::optional<Path>>& inputs);

}  // namespace headwise
