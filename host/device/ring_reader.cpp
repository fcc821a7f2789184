#include "ibscope/device/ring_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"

namespace ibscope::device {

using hw::kGranuleBytes;

bool RingReader::next_of_any_kind(std::uint64_t committed, Record& record) {
  if (committed < position_ || committed - position_ > ring_.size()) {
    fail("its write position is outside the ring");
  }
  if (committed - position_ < kGranuleBytes) return false;
  const hw::RecordHeader header = header_at(offset_);
  if (header.kind >= Kind::kTick || header.length > hw::kMaxPacketBytes ||
      header.original_length < header.length) {
    fail("a record's header makes no sense");
  }
  const std::size_t size = record_bytes(header.length, header.codes);
  if (committed - position_ < size) return false;

  const Bytes body = body_at(offset_ + kGranuleBytes, size - kGranuleBytes);
  record = {.kind = header.kind,
            .dir = header.dir,
            .errors = header.errors,
            .trigger = header.trigger,
            .time_ns = wall_time(header.time_ns),
            .ext = header.ext,
            .is_carried = header.carried};
  if (record.is_packet()) {
    record.bytes = body.first(header.length);
    record.original_length = header.original_length;
    if (header.codes) separate_codes(body, record);
  } else if (has_fixed_body(record.kind)) {
    if (body.empty()) fail("a record lacks its body");
    const auto bits = load_little<hw::Uint128>(body.data());
    if (record.kind == Kind::kGap) {
      record.gap = hw::Gap::unpack(bits);
    } else if (record.kind == Kind::kOutput) {
      record.output = hw::OutputChange::unpack(static_cast<std::uint32_t>(bits));
    } else if (record.kind == Kind::kLinkState) {
      record.link_state = hw::LinkState::unpack(static_cast<std::uint32_t>(bits));
    }
  }
  position_ += size;
  offset_ += size;
  if (offset_ >= ring_.size()) offset_ -= ring_.size();
  return true;
}

Bytes RingReader::body_at(std::size_t offset, std::size_t bytes) {
  if (offset + bytes <= ring_.size()) return ring_.subspan(offset, bytes);
  const Bytes before_wrap = ring_.subspan(offset);
  unwrapped_.resize(bytes);
  std::ranges::copy(ring_.first(bytes - before_wrap.size()),
                    std::ranges::copy(before_wrap, unwrapped_.begin()).out);
  return unwrapped_;
}

void RingReader::separate_codes(Bytes body, Record& record) {
  const std::size_t length = record.bytes.size();
  bytes_.resize(body.size() / 3);
  codes_.resize(bytes_.size());
  for (std::size_t i = 0; i < bytes_.size(); i += kGranuleBytes) {
    std::memcpy(&bytes_[i], &body[3 * i], kGranuleBytes);
    std::memcpy(&codes_[i], &body[3 * i + kGranuleBytes], 2 * kGranuleBytes);
  }
  record.bytes = std::span(bytes_).first(length);
  record.codes = std::span(codes_).first(length);
}

void RingReader::seek(std::uint64_t position) {
  position_ = position;
  offset_ = offset_of(position);
}

std::uint64_t RingReader::end_record_before(std::uint64_t end) const {
  constexpr std::uint64_t kEndBytes = record_bytes(hw::SegmentEnd::kBytes, false);
  if (end % kGranuleBytes != 0 || end < start_ || end - start_ < kEndBytes)
    fail("a segment has no end");
  return end - kEndBytes;
}

std::uint64_t RingReader::end_of_record_at(std::uint64_t position) const {
  const hw::RecordHeader header = header_at(offset_of(position));
  return position + record_bytes(header.length, header.codes);
}

RingReader::Window RingReader::find_window(std::uint64_t end, std::uint64_t window,
                                           std::uint64_t before_trigger) {
  seek(end_record_before(end));
  const auto closing = hw::SegmentEnd::unpack(
      load_little<hw::Uint128>(body_at(offset_ + kGranuleBytes, kGranuleBytes).data()));
  const bool triggered = closing.trigger_position != UINT64_MAX;
  const std::uint64_t anchor = triggered ? closing.trigger_position : position_;
  const std::uint64_t earliest =
      anchor - std::min(anchor - start_, triggered ? before_trigger : window);
  if (header_at(offset_).kind != Kind::kEnd || anchor < start_ || anchor > position_ ||
      anchor % kGranuleBytes != 0 || end - earliest > ring_.size()) {
    fail("a segment's end makes no sense");
  }
  return {closing, earliest, anchor};
}

void RingReader::seek_oldest(std::uint64_t from, std::uint64_t earliest) {
  for (seek(from);;) {
    const std::uint64_t step = header_at(offset_).previous_granules * kGranuleBytes;
    if (step == 0 || position_ < earliest + step) return;
    seek(position_ - step);
  }
}

void RingReader::fail(const char* cause) const {
  throw IoError(fmt::format("the device is faulty: {}, at position {}", cause, position_));
}

}  // namespace ibscope::device
