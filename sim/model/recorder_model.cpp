#include "model/recorder_model.hpp"

#include <algorithm>

namespace ibscope::sim {

RecorderModel::RecorderModel(const device::Settings& settings, std::uint64_t start_ns)
    : status{.state = hw::RunState::kRecording, .start_time_ns = start_ns},
      window_(settings),
      snapshot_(settings.mode == hw::Mode::kSnapshot),
      segments_(settings.segments),
      packet_limit_(settings.packet_limit),
      limit_(window_.size),
      last_ns_(start_ns) {}

void RecorderModel::offer(const Record& record, bool drop) {
  if (finished()) return;
  const bool fires = record.trigger && (!triggered_ || more_segments());
  if (fires ? triggered_ : !drop && bounded() && used_ + device::record_bytes(record) > limit_)
    end_window();
  if (finished()) return;

  count(record);
  if (drop && !fires) {
    status.dropped += record.is_packet();
    return;
  }
  store(record, fires);
  if (record.is_packet() && ++status.recorded == packet_limit_) {
    finish(hw::StopReason::kCount, last_ns_);
  } else if (bounded() && used_ >= limit_) {
    end_window();
  }
}

void RecorderModel::count(const Record& record) {
  last_ns_ = record.time_ns;
  status.elapsed_ns = last_ns_ - status.start_time_ns;
  device::DirectionStatus& direction = status.directions[record.dir];
  direction.data_packets += record.kind == Kind::kDataPacket;
  direction.link_packets += record.kind == Kind::kLinkPacket;
  direction.bytes += record.original_length;
  direction.errors += record.errors != 0;
  status.lost += record.gap.packets;
  if (record.kind == Kind::kLinkState) direction.link = record.link_state;
}

void RecorderModel::store(const Record& record, bool fires) {
  if (fires) {
    triggered_ = true;
    if (status.triggers++ == 0) status.trigger_time_ns = record.time_ns;
    if (window_.overwrites)
      limit_ = std::max(limit_, used_ + window_.size - window_.before_trigger);
    keep_history(window_.before_trigger);
  }
  const bool waits = window_.overwrites && !triggered_;
  (waits ? history_ : kept).push(record, fires);
  if (waits) history_.trim(window_.size);
  used_ += device::record_bytes(record);
  status.written_bytes += device::record_bytes(record);
}

void RecorderModel::keep_history(std::uint64_t most_bytes) {
  history_.trim(most_bytes);
  for (Record record; !history_.empty(); kept.push(record, false)) history_.pop(record);
}

void RecorderModel::close_segment() {
  const Record end{.kind = Kind::kEnd, .time_ns = last_ns_};
  status.written_bytes += device::record_bytes(end);
  // A window without a trigger is kept only if there is no other.
  if (!triggered_ && segment_ != 0) return;
  keep_history(window_.size);
  if (segments_ > 1) kept.push(end, false);
  status.stop_time_ns = last_ns_;
}

void RecorderModel::end_window() {
  if (!more_segments()) return finish(hw::StopReason::kBufferFull, last_ns_);
  close_segment();
  ++segment_;
  triggered_ = false;
  used_ = 0;
  limit_ = window_.size;
}

void RecorderModel::finish(hw::StopReason reason, std::uint64_t time_ns) {
  if (finished()) return;
  last_ns_ = time_ns;
  close_segment();
  status.state = hw::RunState::kIdle;
  status.stop_reason = reason;
  status.elapsed_ns = time_ns - status.start_time_ns;
}

}  // namespace ibscope::sim
