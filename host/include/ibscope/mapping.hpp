#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <new>
#include <span>

namespace ibscope {

// Owns what mmap() gave.
class Mapping {
 public:
  Mapping() = default;
  // Empty, with errno set, if it fails.
  Mapping(std::size_t bytes, int protection, int flags, int descriptor = -1, off_t offset = 0) {
    void* const memory = mmap(nullptr, bytes, protection, flags, descriptor, offset);
    if (memory != MAP_FAILED) memory_ = {static_cast<std::uint8_t*>(memory), Unmap{bytes}};
  }

  // A page costs nothing until it is written.
  static Mapping zeros(std::size_t bytes) {
    Mapping mapping(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    if (!mapping) throw std::bad_alloc();
    return mapping;
  }

  [[nodiscard]] std::span<std::uint8_t> bytes() const {
    return {memory_.get(), memory_ ? memory_.get_deleter().bytes : 0};
  }
  explicit operator bool() const { return memory_ != nullptr; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::uint8_t* memory) const { munmap(memory, bytes); }
  };

  std::unique_ptr<std::uint8_t, Unmap> memory_{nullptr, Unmap{0}};
};

}  // namespace ibscope
