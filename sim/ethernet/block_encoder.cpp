#include "ethernet/block_encoder.hpp"

#include <cstring>

namespace ibscope::ethernet {

void BlockEncoder::send(const sim::Packet& frame, bool late) {
  wire_.assign(late ? kBlockBytes / 2 : 0, 0);
  wire_.push_back(0);
  wire_.front() = late ? kTypeLateStart : kTypeStart;
  wire_.insert(wire_.end(), kBlockBytes - 2, kPreamble);
  wire_.push_back(kStartDelimiter);
  wire_.insert(wire_.end(), frame.bytes.begin(), frame.bytes.end());
  const std::uint32_t fcs = frame_check_sequence(frame.bytes);
  wire_.resize(wire_.size() + kFcsBytes);
  store_little(&wire_[wire_.size() - kFcsBytes], frame.marked_bad ? ~fcs : fcs);
  sent_ = 0;
}

Block BlockEncoder::next_plain() {
  if (idle()) return {};
  const std::size_t left = wire_.size() - sent_;
  if (left >= kBlockBytes) {
    const std::uint8_t sync = sent_ == 0 ? kSyncControl : kSyncData;
    sent_ += kBlockBytes;
    return {sync, load_little<std::uint64_t>(&wire_[sent_ - kBlockBytes])};
  }
  std::uint64_t rest = 0;
  std::memcpy(&rest, wire_.data() + sent_, left);
  wire_.clear();
  return {kSyncControl, rest << 8 | kTerminates[left]};
}

// Each bit is XORed with those sent 39 and 58 bits before. Those are partly in the block before,
// and partly among the low bits of this one, which that block alone decides.
Block BlockEncoder::next() {
  Block block = next_plain();
  block.bytes ^= scrambler_ >> (64 - kScramblerNearTap) ^ scrambler_ >> (64 - kScramblerFarTap);
  block.bytes ^= block.bytes << kScramblerNearTap ^ block.bytes << kScramblerFarTap;
  scrambler_ = block.bytes;
  return block;
}

void MarkerSource::count(const Block& block) {
  bytes_ ^= block.bytes;
  syncs_ ^= block.sync;
}

Block MarkerSource::next(std::size_t lane) {
  constexpr int kSyncShift = 3;
  std::uint64_t parity = std::uint64_t{syncs_} << kSyncShift;
  for (std::uint32_t byte = 0; byte < kBlockBytes; ++byte) parity ^= bytes_ >> 8 * byte & 0xFF;
  const std::uint64_t half = parity << 24 | kMarkers[lane];
  *this = {};
  return {kSyncControl, ~half << 32 | half};
}

}  // namespace ibscope::ethernet
