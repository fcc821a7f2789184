#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ethernet/speed.hpp"
#include "traffic/packet_source.hpp"

namespace ibscope::ethernet {

struct Block {
  std::uint8_t sync = kSyncControl;
  std::uint64_t bytes = kTypeIdle;  // The first lowest
};

// Makes one direction's scrambled blocks: those of a frame with its preamble and FCS, or idle.
class BlockEncoder {
 public:
  [[nodiscard]] bool idle() const { return wire_.empty(); }
  // The frame starts in the next block, in byte 4 if it is `late`.
  void send(const sim::Packet& frame, bool late);
  Block next();

 private:
  Block next_plain();

  std::vector<std::uint8_t> wire_;  // From the first byte of the start block to the FCS
  std::size_t sent_ = 0;
  std::uint64_t scrambler_ = UINT64_MAX;  // The last 64 bits sent
};

// Makes the alignment markers of one of four lanes.
class MarkerSource {
 public:
  void count(const Block& block);
  Block next(std::size_t lane);

 private:
  std::uint64_t bytes_ = 0;  // The XOR of all blocks from the last marker on
  std::uint8_t syncs_ = 0;
};

}  // namespace ibscope::ethernet
