#include "ibscope/device/ring_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"

namespace ibscope::device {

using hw::kGranuleBytes;

hw::RecordHeader RingReader::header_at(std::size_t offset) const {
  return hw::RecordHeader::unpack(load_little<hw::Uint128>(&ring_[offset]));
}

std::uint64_t RingReader::wall_time(std::uint64_t engine_ns) const {
  const auto time = static_cast<std::int64_t>(engine_ns + static_cast<std::uint64_t>(epoch_ns_));
  return static_cast<std::uint64_t>(std::max<std::int64_t>(time, 0));
}

bool RingReader::next(std::uint64_t committed, Record& record) {
  if (committed < position_ || committed - position_ > ring_.size()) {
    fail("its write position is outside the ring");
  }
  if (committed - position_ < kGranuleBytes) return false;
  const hw::RecordHeader header = header_at(offset_);
  if (header.kind > Kind::kEnd || header.length > hw::kMaxPacketBytes ||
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
            .time_ns = wall_time(header.time_ns)};
  if (record.is_packet()) {
    record.bytes = body.first(header.length);
    record.original_length = header.original_length;
    if (header.codes) separate_codes(body, record);
  } else if (record.kind == Kind::kGap || record.kind == Kind::kLinkState) {
    if (body.empty()) fail("a record lacks its body");
    const auto bits = load_little<hw::Uint128>(body.data());
    if (record.kind == Kind::kGap) {
      record.gap = hw::Gap::unpack(bits);
    } else {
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

void RingReader::seek_oldest(std::uint64_t earliest, std::uint64_t last_record) {
  position_ = last_record;
  if (position_ % kGranuleBytes != 0 || position_ - std::min(earliest, position_) > ring_.size()) {
    fail("its last record is outside the ring");
  }
  while (true) {
    offset_ = position_ % ring_.size();
    const std::uint64_t step = header_at(offset_).previous_granules * kGranuleBytes;
    if (step == 0 || position_ < earliest + step) return;
    position_ -= step;
  }
}

void RingReader::fail(const char* cause) const {
  throw IoError(fmt::format("the device is faulty: {}, at position {}", cause, position_));
}

}  // namespace ibscope::device
