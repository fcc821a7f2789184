#pragma once

#include <array>
#include <optional>

#include "analysis/context.hpp"

namespace ibscope::analysis {

// Follows link-level flow control: what each sender has used, against the limit that it was given.
class Credits {
 public:
  static constexpr std::size_t kLanes = 15;  // The sixteenth has no flow control

  explicit Credits(Context& context) : context_(context) {}

  void add(const protocol::Subject& subject);
  // After packets that were missed, or cannot be trusted.
  void forget(const protocol::Subject& subject);

 private:
  struct Lane {
    std::optional<std::uint32_t> sent;
    std::optional<std::uint32_t> limit;
    std::uint32_t largest = 1;
  };

  // Gives the blocks that are left, if that is known.
  // Fills in what the lane has left, and gives that to the listener.
  void tell(const protocol::Subject& subject, Credit& credit);

  Context& context_;
  std::array<std::array<Lane, kLanes>, hw::kDirections> lanes_{};
  bool knows_any_ = false;
};

}  // namespace ibscope::analysis
