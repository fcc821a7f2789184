#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/packet.hpp"

namespace ibscope::analysis {

// Finds the packets that a capture shows twice, as a mirror of two ports does, or a merge of two
// captures. A retry has the same bytes, so only its circumstances tell it from a copy.
class Copies {
 public:
  // No requester sends a packet again sooner than this without a NAK.
  static constexpr std::uint64_t kShortestTimeOutNs = 8192;

  // Sets `is_copy` or `may_be_copy`. Call it for each packet in turn.
  void mark(Packet& packet);

  // Whether the capture shows about every response twice. Then a packet's first repeat is a copy.
  [[nodiscard]] bool are_usual() const {
    return repeated_responses_ >= 2 && 5 * repeated_responses_ >= 2 * responses_;
  }
  // Until then, it is too early to tell.
  [[nodiscard]] bool have_shown() const { return are_usual() || packets_ >= kPacketsToTell; }
  // The longest time between a packet and its copy; 0 while copies are rare.
  [[nodiscard]] std::uint64_t delay_ns() const {
    return are_usual() || copies_ >= 4 ? longest_delay_ns_ : 0;
  }

 private:
  static constexpr std::uint64_t kPacketsToTell = 4096;

  struct Seen {
    std::uint64_t digest = 0;
    std::uint64_t time_ns = 0;
    std::uint64_t frame = 0;  // 0 for an empty place
    std::uint32_t path = 0;
    std::uint32_t copies = 0;
  };
  using Set = std::array<Seen, 4>;
  // The latest packet in a direction.
  struct Latest {
    std::uint32_t qp = 0;
    std::uint32_t psn = 0;
    std::uint64_t frame = 0;
    std::uint64_t refusal_frame = 0;
  };

  [[nodiscard]] bool is_copy_of(const Seen& seen, const Packet& packet) const;

  std::vector<Set> sets_{4096};
  std::array<Latest, hw::kDirections> latest_;
  std::uint64_t packets_ = 0;
  std::uint64_t copies_ = 0;
  std::uint64_t responses_ = 0;
  std::uint64_t repeated_responses_ = 0;
  std::uint64_t longest_delay_ns_ = 1;
};

}  // namespace ibscope::analysis
