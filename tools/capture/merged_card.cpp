#include "capture/merged_card.hpp"

#include <fmt/core.h>

#include <utility>

#include "capture/runs.hpp"
#include "ibscope/error.hpp"

namespace ibscope::capture {
namespace {

// From a packet's start until the engine has written it. Only a bus that stalls takes longer.
constexpr std::uint64_t kLongestWayToTheRingNs = 1'000'000;
constexpr std::size_t kMostFailuresNamed = 100;
constexpr std::chrono::seconds kLongestPause{60};

// While an engine runs, its counts are read at different moments, so the two sums may differ.
std::uint64_t packets_seen(const device::Status& status) {
  std::uint64_t on_links = 0;
  for (const device::DirectionStatus& direction : status.directions)
    on_links += direction.data_packets + direction.link_packets;
  return std::max(on_links, status.recorded + status.dropped + status.lost);
}

}  // namespace

void MergedCard::configure(const device::Settings& settings) {
  device_.configure(settings);
  settings_ = settings;
}

void MergedCard::arm() {
  device_.arm();
  waiter_.wake();
  phase_ = Phase::kRecording;
}

// A reset has cleared the trigger's tables too.
bool MergedCard::arm_again(std::uint64_t used_ns) {
  try {
    device_.configure(remaining(settings_, used_ns, packets_given_));
    arm();
  } catch (const std::runtime_error&) {
    postpone_next_try();
    return false;
  }
  observer_.notice(fmt::format("card {} records again", number_));
  return true;
}

// The offset is off by as long as a status takes to read, which must not put the new run's packets
// before the gap.
void MergedCard::restart_clock(std::int64_t offset_ns) {
  clock.restart(std::max(offset_ns, static_cast<std::int64_t>(failed_ns_ - latest_.start_time_ns)));
}

void MergedCard::command(void (device::Device::*call)()) {
  try {
    waiter_.wake();
    if (phase_ == Phase::kRecording) (device_.*call)();
  } catch (const IoError&) {
    // The records that it has sent come first.
  }
}

void MergedCard::fetch(std::uint64_t now_ns) {
  device::Read outcome{};
  try {
    outcome = waiter_.read(next_, {});
  } catch (const IoError& error) {
    return fail(error.what(), now_ns);
  }
  if (outcome == device::Read::kNothingYet) return learn_how_long_it_was_quiet();
  if (outcome == device::Read::kEnd) {
    look();
    phase_ = Phase::kEnded;
    return;
  }
  has_next_ = true;
  next_.card = number_;
  next_.time_ns = clock.corrected(next_.time_ns);
  packets_given_ += next_.is_packet();
  lost_given_ += next_.gap.packets;
}

void MergedCard::take(Record& record) {
  record = next_;
  has_next_ = std::exchange(owes_open_gap_, false);
  next_.gap = {};
}

// Once the host has all that the engine had written at some time, nothing older can come. Windows
// reach back into the past, so that holds only for a run that overwrites nothing.
void MergedCard::learn_how_long_it_was_quiet() {
  look();
  if (device::Window(settings_).overwrites) return;
  if (!awaited_ || latest_.uploaded_bytes >= latest_.written_bytes) awaited_ = latest_;
  if (latest_.uploaded_bytes < awaited_->written_bytes) return;
  if (awaited_->elapsed_ns > kLongestWayToTheRingNs) {
    assume_quiet_until(
        clock.corrected(awaited_->start_time_ns + awaited_->elapsed_ns - kLongestWayToTheRingNs));
  }
  awaited_.reset();
}

std::optional<MergedCard::Reading> MergedCard::look() {
  const auto host_ns = [] {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  if (phase_ != Phase::kRecording) return std::nullopt;
  try {
    const std::int64_t before_ns = host_ns();
    const device::Status now = device_.status();
    const std::int64_t half_ns = (host_ns() - before_ns) / 2;
    // A reset has cleared the counts.
    if (now.state == hw::RunState::kIdle && now.stop_reason == hw::StopReason::kNone)
      return std::nullopt;
    latest_ = now;
    // An engine's clock stands still once its run is over.
    if (now.state != hw::RunState::kRecording) return std::nullopt;
    return Reading{
        static_cast<std::int64_t>(now.start_time_ns + now.elapsed_ns) - before_ns - half_ns,
        half_ns};
  } catch (const IoError&) {
    return std::nullopt;
  }
}

device::Status MergedCard::status() const {
  device::Status status = latest_;
  if (status.trigger_time_ns) *status.trigger_time_ns += clock.correction_ns();
  add_counts(status, earlier_);
  return status;
}

bool MergedCard::may_lose_soon() const {
  return settings_.mode == hw::Mode::kStream &&
         latest_.written_bytes > latest_.uploaded_bytes + settings_.buffer_bytes / 4;
}

// One gap counts the packets that the engine had seen and not delivered. Another, of unknown size,
// stands for the time from its last status on.
void MergedCard::fail(const std::string& cause, std::uint64_t now_ns) {
  look();
  earlier_ = status();
  earlier_elapsed_ns_ = armed_ns();
  const std::uint64_t accounted = packets_given_ + lost_given_ + earlier_.dropped;
  const std::uint64_t undelivered = std::max(packets_seen(earlier_), accounted) - accounted;
  earlier_.recorded = packets_given_;
  earlier_.lost = lost_given_ += undelivered;
  latest_ = {.stop_reason = hw::StopReason::kAborted,
             .start_time_ns = earlier_.start_time_ns,
             .protocol = earlier_.protocol};
  awaited_.reset();
  phase_ = Phase::kFailed;
  failed_ns_ = std::max(now_ns, earlier_.start_time_ns);
  next_ = {.kind = Kind::kGap, .time_ns = failed_ns_, .protocol = info().protocol, .card = number_};
  next_.gap.packets = undelivered;
  has_next_ = true;
  owes_open_gap_ = undelivered != 0;
  ++failure_count_;
  postpone_next_try();
  if (failures_.size() == kMostFailuresNamed) return;
  failures_.push_back(cause);
  observer_.notice(fmt::format("card {} has failed, and the others go on: {}", number_, cause));
}

void MergedCard::postpone_next_try() {
  next_try_ = std::chrono::steady_clock::now() + pause_;
  pause_ = std::min(2 * pause_, kLongestPause);
}

}  // namespace ibscope::capture
