#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

#include "ibscope/record.hpp"

namespace ibscope::device {

// Walks the records in a ring that an engine writes. It trusts nothing there: what makes no sense
// throws IoError. Positions count bytes since arming.
class RingReader {
 public:
  RingReader() = default;
  // `epoch_ns` is the time since 1970 that the engine calls 0.
  // A segment's ring starts with the page that holds position `start`.
  RingReader(Bytes ring, std::int64_t epoch_ns, std::uint64_t start = 0)
      : ring_(ring), epoch_ns_(epoch_ns), start_(start) {}

  // Reads the record at position(), if it ends at or before `committed`. It points into the ring
  // unless it wraps or has codes.
  bool next(std::uint64_t committed, Record& record);

  struct Window {
    hw::SegmentEnd closing;
    std::uint64_t earliest;  // No record before it belongs to the window
    std::uint64_t anchor;    // The trigger's record, or else the end record
  };

  // These are for a segment that is complete up to position `end`. Only its end record is read.
  [[nodiscard]] std::uint64_t end_record_before(std::uint64_t end) const;
  Window find_window(std::uint64_t end, std::uint64_t window, std::uint64_t before_trigger);
  // Walks back from the record at `from`, to the oldest that starts at or after `earliest`.
  void seek_oldest(std::uint64_t from, std::uint64_t earliest);
  void seek(std::uint64_t position);

  // It reads the header there.
  [[nodiscard]] std::uint64_t end_of_record_at(std::uint64_t position) const;
  [[nodiscard]] std::size_t offset_of(std::uint64_t position) const {
    return (position - start_ / hw::kPageBytes * hw::kPageBytes) % ring_.size();
  }
  [[nodiscard]] std::size_t ring_bytes() const { return ring_.size(); }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::uint64_t wall_time(std::uint64_t engine_ns) const {
    const auto time = static_cast<std::int64_t>(engine_ns + static_cast<std::uint64_t>(epoch_ns_));
    return static_cast<std::uint64_t>(std::max<std::int64_t>(time, 0));
  }

 private:
  [[nodiscard]] hw::RecordHeader header_at(std::size_t offset) const {
    return hw::RecordHeader::unpack(load_little<hw::Uint128>(&ring_[offset]));
  }
  [[gnu::noinline]] bool next_of_any_kind(std::uint64_t committed, Record& record);
  Bytes body_at(std::size_t offset, std::size_t bytes);
  void separate_codes(Bytes body, Record& record);
  [[noreturn]] void fail(const char* cause) const;

  Bytes ring_;
  std::int64_t epoch_ns_ = 0;
  std::uint64_t start_ = 0;
  std::uint64_t position_ = 0;
  std::size_t offset_ = 0;  // Of position_ in the ring
  std::vector<std::uint8_t> unwrapped_;
  std::vector<std::uint8_t> bytes_;
  std::vector<std::uint16_t> codes_;
};

// The room that a record takes in a ring.
constexpr std::size_t record_bytes(std::size_t length, bool codes) {
  return hw::kGranuleBytes + round_up<std::size_t>(length, hw::kGranuleBytes) * (codes ? 3 : 1);
}

constexpr bool has_fixed_body(Kind kind) {
  return kind == Kind::kGap || kind == Kind::kLinkState || kind == Kind::kOutput ||
         kind == Kind::kEnd;
}

constexpr std::size_t record_bytes(const Record& record) {
  return record_bytes(has_fixed_body(record.kind) ? 1 : record.bytes.size(), !record.codes.empty());
}

// Nearly every record is a packet without codes that does not wrap.
[[gnu::always_inline]] inline bool RingReader::next(std::uint64_t committed, Record& record) {
  const std::uint64_t ready = committed - position_;
  if (ready < hw::kGranuleBytes || ready > ring_.size()) return next_of_any_kind(committed, record);
  const hw::RecordHeader header = header_at(offset_);
  const std::size_t size = record_bytes(header.length, false);
  if (header.kind > Kind::kLinkPacket || header.codes || header.length > hw::kMaxPacketBytes ||
      header.original_length < header.length || size > ready || offset_ + size >= ring_.size())
      [[unlikely]] {
    return next_of_any_kind(committed, record);
  }
  const std::uint8_t* const body = ring_.data() + offset_ + hw::kGranuleBytes;
  // Each header tells where the next one is, so the CPU cannot look ahead by itself.
  constexpr std::size_t kAheadBytes = 2048;
  constexpr std::size_t kLineBytes = 64;
  const std::size_t ahead_end = std::min(offset_ + kAheadBytes + size, ring_.size());
  for (std::size_t ahead = offset_ + kAheadBytes; ahead < ahead_end; ahead += kLineBytes)
    __builtin_prefetch(ring_.data() + ahead);
  position_ += size;
  offset_ += size;
  // In place: an assignment goes through the stack, and stalls on it.
  new (&record) Record{.kind = header.kind,
                       .dir = header.dir,
                       .errors = header.errors,
                       .trigger = header.trigger,
                       .time_ns = wall_time(header.time_ns),
                       .bytes = {body, header.length},
                       .original_length = header.original_length,
                       .ext = header.ext,
                       .is_carried = header.carried};
  return true;
}

}  // namespace ibscope::device
