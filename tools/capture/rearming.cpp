#include "capture/rearming.hpp"

#include <algorithm>

#include "capture/runs.hpp"

namespace ibscope::capture {

void Rearming::configure(const device::Settings& settings) {
  analyzer_.configure(settings);
  settings_ = settings;
}

device::Read Rearming::read(Record& record) {
  using device::Read;
  if (phase_ == Phase::kBetween) start_next_run();
  if (phase_ == Phase::kEnded) return Read::kEnd;
  const Read outcome = analyzer_.read(record);
  if (outcome == Read::kNothingYet) return outcome;
  if (phase_ == Phase::kWaiting) {
    // As with segments, a window without a trigger is kept only if there is no other.
    const bool is_kept = windows_ == 0 || analyzer_.status().triggers != 0;
    phase_ = is_kept ? Phase::kGiving : Phase::kDiscarding;
    if (!is_kept) analyzer_.abort_upload();
  }
  if (phase_ == Phase::kGiving) return outcome == Read::kEnd ? end_window(record) : outcome;
  if (outcome == Read::kRecord) return Read::kNothingYet;
  phase_ = Phase::kEnded;
  return Read::kEnd;
}

device::Read Rearming::end_window(Record& record) {
  const device::Status run = analyzer_.status();
  record = {.kind = Kind::kEnd,
            .time_ns = run.stop_time_ns.value_or(run.start_time_ns + run.elapsed_ns),
            .protocol = info().protocol};
  ++windows_;
  const bool goes_on = run.stop_reason == hw::StopReason::kBufferFull && windows_ != most_windows_;
  phase_ = goes_on ? Phase::kBetween : Phase::kEnded;
  return device::Read::kRecord;
}

void Rearming::start_next_run() {
  phase_ = Phase::kEnded;
  if (is_stopping_) return;
  const device::Status run = analyzer_.status();
  const std::uint64_t end_ns = run.stop_time_ns.value_or(run.start_time_ns);
  device::Status so_far = status();
  so_far.elapsed_ns = earlier_.elapsed_ns + (end_ns - run.start_time_ns);
  if (settings_.duration_ns != 0 || settings_.packet_limit != 0)
    analyzer_.configure(remaining(settings_, so_far.elapsed_ns, so_far.recorded));
  analyzer_.arm();
  const std::uint64_t pause_ns = std::max(analyzer_.status().start_time_ns, end_ns) - end_ns;
  unarmed_ns_ += pause_ns;
  earlier_ = so_far;
  earlier_.elapsed_ns += pause_ns;
  phase_ = Phase::kWaiting;
}

void Rearming::stop() {
  is_stopping_ = true;
  analyzer_.stop();
}

void Rearming::abort_upload() {
  is_stopping_ = true;
  analyzer_.abort_upload();
}

device::Status Rearming::status() {
  device::Status status = analyzer_.status();
  if (phase_ == Phase::kEnded && status.triggers == 0 && windows_ != 0) status.left_out_bytes = 0;
  add_counts(status, earlier_);
  status.elapsed_ns += earlier_.elapsed_ns;
  return status;
}

}  // namespace ibscope::capture
