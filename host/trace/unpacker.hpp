#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "ibscope/bytes.hpp"

namespace ibscope::trace {

// One kind of compression. A file may hold several of its frames, one after the other.
class Unpacker {
 public:
  enum class Outcome : std::uint8_t { kInFrame, kFrameEnded, kCorrupt };
  static constexpr std::size_t kMagicBytes = 4;

  // For a file that starts so; null if it is not compressed.
  static std::unique_ptr<Unpacker> of(Bytes start);

  Unpacker() = default;
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  virtual ~Unpacker() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // Moves the starts of `in` and `out` past what it has taken and given.
  virtual Outcome unpack(Bytes& in, std::span<std::uint8_t>& out) = 0;
};

}  // namespace ibscope::trace
