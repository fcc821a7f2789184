#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/descriptor.hpp"

namespace ibscope::sim {

// QEMU has closed its end, which it does only when it exits.
struct QemuGone {};

// A pair of connected sockets, of which QEMU inherits one. Every call may throw QemuGone.
class Socket {
 public:
  Socket();

  [[nodiscard]] int ours() const { return ours_.get(); }
  [[nodiscard]] int theirs() const { return theirs_.get(); }
  void close_theirs() { theirs_ = Descriptor(); }

  void send(std::string_view bytes) const;
  // Fills the buffer, and adds any descriptors that came with it to `passed`.
  void receive(std::span<std::byte> buffer, std::vector<Descriptor>& passed) const;
  // A whole line without its end. Without `wait`, nothing if none has arrived.
  std::optional<std::string> receive_line(bool wait);

 private:
  Descriptor ours_;
  Descriptor theirs_;
  std::string unread_;
};

}  // namespace ibscope::sim
