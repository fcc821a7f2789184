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

  struct alignas(32) Seen {
    std::uint64_t digest = 0;
    std::uint64_t time_ns = 0;
    std::uint64_t frame = 0;  // 0 for an empty place
    std::uint32_t path = 0;
    std::uint32_t copies = 0;
  };
  static constexpr std::size_t kSets = 4096;
  static constexpr unsigned kWays = 4;
  // All of a set that a new packet needs to read. The sets are too large for the processor's cache.
  struct Directory {
    // One that has had its copy makes way first, and then the oldest.
    [[nodiscard]] unsigned way_to_replace() const;
    void note(unsigned way, std::uint16_t tag, bool awaits_copy);

    std::array<std::uint16_t, kWays> tags{};  // The top bits of each digest
    std::uint8_t by_age = 0b11'10'01'00;      // The ways, with the oldest in the lowest bits
    std::uint8_t awaiting_copies = 0;         // A bit for each way
  };
  // The latest packet in a direction.
  struct Latest {
    std::uint32_t qp = 0;
    std::uint32_t psn = 0;
    std::uint64_t frame = 0;
    std::uint64_t refusal_frame = 0;
  };

  [[nodiscard]] bool is_copy_of(const Seen& seen, const Packet& packet) const;

  std::vector<std::array<Seen, kWays>> sets_{kSets};
  std::vector<Directory> directories_{kSets};
  // The latest packet's, which is written only with the next packet, when its place is in the
  // cache.
  Seen unwritten_;
  Seen* unwritten_place_ = sets_.front().data();
  std::array<Latest, hw::kDirections> latest_;
  std::uint64_t packets_ = 0;
  std::uint64_t copies_ = 0;
  std::uint64_t responses_ = 0;
  std::uint64_t repeated_responses_ = 0;
  std::uint64_t longest_delay_ns_ = 1;
};

}  // namespace ibscope::analysis
