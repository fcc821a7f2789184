#pragma once

#include <cstdint>

#include "ibscope/device/device.hpp"
#include "model/record_log.hpp"

namespace ibscope::sim {

// What a recorder keeps of the sequencer's verdicts, with a bus that never stalls.
class RecorderModel {
 public:
  RecorderModel(const device::Settings& settings, std::uint64_t start_ns);

  // `record.trigger` asks for a trigger, and `record.bytes` is already cut.
  void offer(const Record& record, bool drop);
  void finish(hw::StopReason reason, std::uint64_t time_ns);

  [[nodiscard]] bool finished() const { return status.stop_reason != hw::StopReason::kNone; }

  RecordLog kept;  // For the host to read
  device::Status status;

 private:
  [[nodiscard]] bool bounded() const { return window_.overwrites ? triggered_ : snapshot_; }
  [[nodiscard]] bool more_segments() const { return segment_ + 1 < segments_; }
  void count(const Record& record);
  void store(const Record& record, bool fires);
  void keep_history(std::uint64_t most_bytes);
  void close_segment();
  void end_window();

  device::Window window_;
  bool snapshot_;
  std::uint32_t segments_;
  std::uint64_t packet_limit_;

  RecordLog history_;  // Before the trigger
  std::uint32_t segment_ = 0;
  bool triggered_ = false;
  std::uint64_t used_ = 0;  // Of this segment, overwritten records too
  std::uint64_t limit_;
  std::uint64_t last_ns_;
};

}  // namespace ibscope::sim
