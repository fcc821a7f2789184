#pragma once

#include <string>

#include "ibscope/descriptor.hpp"
#include "ibscope/uapi.h"

namespace ibscope::device {

// An open /dev/ibscopeN. Its failures are IoErrors that name it.
class KernelFile {
 public:
  explicit KernelFile(const std::string& path);

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[noreturn]] void fail(int error) const;

  // Gives 0 or errno. A signal does not end it.
  [[nodiscard]] int retry(unsigned long request, void* argument) const;

  template <typename Argument>
  [[nodiscard]] int try_call(unsigned long request, Argument& argument) const {
    argument.size = sizeof argument;
    return retry(request, &argument);
  }

  template <typename Argument>
  void call(unsigned long request, Argument& argument) const {
    if (const int error = try_call(request, argument)) fail(error);
  }

  [[nodiscard]] ibscope_ioc_info info() const;

 private:
  std::string path_;
  Descriptor file_;
};

}  // namespace ibscope::device
