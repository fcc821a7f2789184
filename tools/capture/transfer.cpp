#include "capture/transfer.hpp"

#include <ctime>
#include <utility>

#include "capture/metrics.hpp"

namespace ibscope::capture {
namespace {

constexpr std::uint64_t kRecordsPerLook = 1024;
constexpr auto kProgressInterval = std::chrono::milliseconds(200);
constexpr auto kMetricsInterval = std::chrono::seconds(1);

// From the coarse clock, which is cheap enough to read for every record.
std::uint64_t tenths_of_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return 10 * now.tv_sec + now.tv_nsec / 100'000'000;
}

}  // namespace

std::string Transfer::run(TraceOutput& output) {
  if (!options_.metrics.empty()) attend_despite_failure();
  Record record;
  for (std::uint64_t records = 0, tick = tenths_of_seconds();;) {
    device::Read outcome{};
    try {
      outcome = device_.read(record);
    } catch (const IoError& failure) {
      return failure.what();
    }
    if (outcome == device::Read::kEnd) return failure_;
    if (outcome == device::Read::kRecord) {
      rig_.accept(record);
      output.write(record);
    }
    // On a quiet link, ordered sets may trickle in so that no read ever comes back empty.
    const std::uint64_t last_tick = std::exchange(tick, tenths_of_seconds());
    if (outcome != device::Read::kRecord || tick != last_tick) {
      output.pass_on_to_reader();
    } else if (++records % kRecordsPerLook != 0) {
      continue;
    }
    attend_despite_failure();
  }
}

// A device that no longer answers may have sent records that are not read yet. If it does answer
// again, the run is stopped.
void Transfer::attend_despite_failure() {
  try {
    if (!failure_.empty()) device_.stop();
    obey_controls();
    show_progress();
  } catch (const IoError& failure) {
    if (failure_.empty()) failure_ = failure.what();
  }
}

void Transfer::obey_controls() {
  observer_.poll();
  if (controls_.press_button.exchange(false)) device_.press_button();
  if (controls_.stop.stop_requested() && !std::exchange(is_stopping_, true)) {
    const bool only_uploads = rig_.uploads() && device_.status().state == hw::RunState::kIdle;
    only_uploads ? device_.abort_upload() : device_.stop();
  }
  if (controls_.abort_upload && !std::exchange(is_aborting_, true)) device_.abort_upload();
}

void Transfer::show_progress() {
  const auto now = std::chrono::steady_clock::now();
  const bool for_observer = now >= next_progress_ && observer_.wants_progress();
  const bool for_metrics = now >= next_metrics_ && !options_.metrics.empty();
  if (!for_observer && !for_metrics) return;
  const Progress progress = progress_now();
  if (for_observer) {
    next_progress_ = now + kProgressInterval;
    observer_.progress(progress);
  }
  if (for_metrics) {
    next_metrics_ = now + kMetricsInterval;
    update_metrics(progress.status);
  }
}

Progress Transfer::progress_now() {
  Progress progress{rig_.settings(), device_.status(),
                    rig_.cards().front().analyzer.source().share_read()};
  const device::Status before = std::exchange(last_status_, progress.status);
  if (progress.status.elapsed_ns <= before.elapsed_ns) return progress;
  const double seconds = static_cast<double>(progress.status.elapsed_ns - before.elapsed_ns) / 1e9;
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    const device::DirectionStatus& now = progress.status.directions[dir];
    const device::DirectionStatus& then = before.directions[dir];
    progress.packets_per_second +=
        static_cast<double>(now.data_packets - then.data_packets) / seconds;
    progress.bits_per_second += 8 * static_cast<double>(now.bytes - then.bytes) / seconds;
  }
  return progress;
}

// The capture matters more than its metrics.
void Transfer::update_metrics(const device::Status& total) {
  if (options_.metrics.empty()) return;
  std::vector<CardProgress> cards;
  for (const Rig::Card& card : rig_.cards()) {
    const std::size_t number = cards.size();
    CardProgress& own = cards.emplace_back(
        CardProgress{card.name, {card.analyzer.settings(), rig_.status_of(number, total)}});
    if (const MergedCard* const merged = rig_.merged_card(number)) {
      own.progress.status.elapsed_ns = merged->armed_ns();
      own.failures = merged->failure_count();
      // A failure turns packets that are still in the ring into lost ones, and a counter must not
      // fall.
      own.progress.status.recorded = card.report.tally.frames();
    }
  }
  try {
    write_metrics(options_.metrics, cards);
  } catch (const std::runtime_error& error) {
    if (!std::exchange(has_metrics_failed_, true))
      observer_.notice(fmt::format("{}; the recording goes on", error.what()));
  }
}

}  // namespace ibscope::capture
