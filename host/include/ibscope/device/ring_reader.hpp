#pragma once

#include <cstdint>
#include <vector>

#include "ibscope/record.hpp"

namespace ibscope::device {

// Walks the records in a ring that an engine writes. It trusts nothing there: what makes no sense
// throws IoError. Positions count bytes since arming.
class RingReader {
 public:
  RingReader() = default;
  // `epoch_ns` is the time since 1970 that the engine calls 0.
  RingReader(Bytes ring, std::int64_t epoch_ns) : ring_(ring), epoch_ns_(epoch_ns) {}

  // Reads the record at position(), if it ends at or before `committed`. It points into the ring
  // unless it wraps or has codes.
  bool next(std::uint64_t committed, Record& record);

  // Goes to the oldest record that starts at or after `earliest`, walking back from the last.
  void seek_oldest(std::uint64_t earliest, std::uint64_t last_record);

  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::uint64_t wall_time(std::uint64_t engine_ns) const;

 private:
  [[nodiscard]] hw::RecordHeader header_at(std::size_t offset) const;
  Bytes body_at(std::size_t offset, std::size_t bytes);
  void separate_codes(Bytes body, Record& record);
  [[noreturn]] void fail(const char* cause) const;

  Bytes ring_;
  std::int64_t epoch_ns_ = 0;
  std::uint64_t position_ = 0;
  std::size_t offset_ = 0;  // position_ modulo the ring's size
  std::vector<std::uint8_t> unwrapped_;
  std::vector<std::uint8_t> bytes_;
  std::vector<std::uint16_t> codes_;
};

// The room that a record takes in a ring.
constexpr std::size_t record_bytes(std::size_t length, bool codes) {
  return hw::kGranuleBytes + round_up<std::size_t>(length, hw::kGranuleBytes) * (codes ? 3 : 1);
}

}  // namespace ibscope::device
