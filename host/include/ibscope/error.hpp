#pragma once

#include <stdexcept>

namespace ibscope {

// Bad usage or bad input. The message names the file, the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A device failed, or a file could not be read or written.
class IoError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ibscope
