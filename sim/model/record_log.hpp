#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

#include "ibscope/device/ring_reader.hpp"

namespace ibscope::sim {

// A queue of records with their bytes, which knows how much of an engine's buffer they would take.
class RecordLog {
 public:
  // The model makes no codes, so those are not kept. Its gaps count fewer than 65,536 packets.
  void push(const Record& record, bool trigger) {
    // What has been taken out is given back once it is most of the storage.
    if (head_ > kLeastToCompact && head_ / 2 > end_ - head_) {
      std::memmove(storage_.data(), storage_.data() + head_, end_ - head_);
      end_ -= std::exchange(head_, 0);
    }
    const std::size_t size = stored_size(record.bytes.size());
    if (storage_.size() < end_ + size) storage_.resize(2 * (end_ + size));
    const std::size_t buffer_bytes = device::record_bytes(record);
    new (&storage_[end_]) Entry{record.time_ns,
                                static_cast<std::uint16_t>(record.bytes.size()),
                                static_cast<std::uint16_t>(record.original_length),
                                static_cast<std::uint16_t>(record.gap.packets),
                                static_cast<std::uint16_t>(buffer_bytes),
                                record.kind,
                                record.dir,
                                record.errors,
                                trigger,
                                record.ext,
                                record.link_state,
                                record.output,
                                record.protocol};
    copy_bytes(record.bytes, &storage_[end_] + sizeof(Entry));
    end_ += size;
    buffer_bytes_ += buffer_bytes;
  }

  // The record's bytes last until the next push.
  void pop(Record& record) {
    const Entry& entry = oldest();
    // In place: an assignment goes through the stack, and stalls on it.
    new (&record) Record{.kind = entry.kind,
                         .dir = entry.dir,
                         .errors = entry.errors,
                         .trigger = entry.trigger,
                         .time_ns = entry.time_ns,
                         .bytes = {&storage_[head_] + sizeof entry, entry.length},
                         .original_length = entry.original_length,
                         .gap = {.packets = entry.lost_packets},
                         .link_state = entry.link_state,
                         .output = entry.output,
                         .ext = entry.ext,
                         .protocol = entry.protocol};
    forget();
  }

  // Forgets the oldest records until the rest fit.
  void trim(std::uint64_t most_buffer_bytes) {
    while (buffer_bytes_ > most_buffer_bytes) forget();
  }

  [[nodiscard]] bool empty() const { return head_ == end_; }

 private:
  struct Entry {
    std::uint64_t time_ns;
    std::uint16_t length;
    std::uint16_t original_length;
    std::uint16_t lost_packets;
    std::uint16_t buffer_bytes;
    Kind kind;
    std::uint8_t dir;
    std::uint8_t errors;
    bool trigger;
    std::uint8_t ext;
    hw::LinkState link_state;
    hw::OutputChange output;
    hw::Protocol protocol;
  };

  static std::size_t stored_size(std::size_t length) {
    return sizeof(Entry) + round_up(length, alignof(Entry));
  }
  [[nodiscard]] const Entry& oldest() const {
    return *std::launder(reinterpret_cast<const Entry*>(&storage_[head_]));
  }
  void forget() {
    buffer_bytes_ -= oldest().buffer_bytes;
    head_ += stored_size(oldest().length);
  }

  static constexpr std::size_t kLeastToCompact = 1 << 13;

  std::vector<std::uint8_t> storage_;
  std::size_t head_ = 0;
  std::size_t end_ = 0;
  std::uint64_t buffer_bytes_ = 0;
};

}  // namespace ibscope::sim
