#include "kernels/error.h"

namespace headwise {

Error::Error(std::format_args args, std::string_view message) : std::runtime_error(std::vformat(message, args)) {}

}  // namespace headwise
