#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace causalgan {

/// The base of every error that this library throws on purpose. The message is meant for users.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A file or an option is wrong, and the user can mend it.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input was fine, but the work failed, for example because a disk is full or a loss diverged.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace causalgan
