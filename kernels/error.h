#pragma once

#include <format>
#include <stdexcept>
#include <utility>

namespace headwise {

// The one kind of failure that Headwise reports. Its message names the thing at fault and the cure.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(std::format_string<Args...> message, Args&&... args)
      : std::runtime_error(std::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace headwise
