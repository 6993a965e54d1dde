#pragma once

#include <optional>
#include <vector>

#include "core/model/model.h"

namespace headwise {

// Refuses outputs that would replace each other, the calibration text, or a file that the model is read from.
void check_outputs_spare_inputs(const std::vector<std::optional<Path>>& outputs, const ModelLocation& model,
                                const std::optional<Path>& calibration);

}  // namespace headwise
