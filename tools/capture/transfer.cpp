#include "capture/transfer.hpp"

#include <ctime>
#include <utility>

namespace ibscope::capture {
namespace {

constexpr std::uint64_t kRecordsPerLook = 1024;
constexpr auto kProgressInterval = std::chrono::milliseconds(200);

// From the coarse clock, which is cheap enough to read for every record.
std::uint64_t tenths_of_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return 10 * now.tv_sec + now.tv_nsec / 100'000'000;
}

}  // namespace

std::string Transfer::run(trace::OutputFile& file, trace::Writer& writer, Tally& tally) {
  const sim::FileReplay* const replay = analyzer_.replay();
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
      // A pipe shows its gaps only now, and editcap drops a declaration that no packet follows.
      if (replay != nullptr && replay->has_passed_a_break()) record.omitted |= omitted::kLoss;
      if (replay != nullptr) analyzer_.source().remove_additions(record);
      writer.write(record);
      tally.add(record);
    }
    // On a quiet link, ordered sets may trickle in so that no read ever comes back empty.
    const std::uint64_t last_tick = std::exchange(tick, tenths_of_seconds());
    if (outcome != device::Read::kRecord || tick != last_tick) {
      file.pass_on_to_reader();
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
    const bool only_uploads = analyzer_.uploads() && device_.status().state == hw::RunState::kIdle;
    only_uploads ? device_.abort_upload() : device_.stop();
  }
  if (controls_.abort_upload && !std::exchange(is_aborting_, true)) device_.abort_upload();
}

void Transfer::show_progress() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_ || !observer_.wants_progress()) return;
  next_progress_ = now + kProgressInterval;
  observer_.progress({settings_, device_.status(), analyzer_.source().share_read()});
}

}  // namespace ibscope::capture
