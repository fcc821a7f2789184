#include "capture/case_runner.hpp"

#include <chrono>

#include "capture/analyzer.hpp"
#include "ibscope/trace/reader.hpp"
#include "ibscope/units.hpp"

namespace ibscope::capture {
namespace {

// Devices may order a near tie of the two directions differently, but each keeps the order within
// a direction. So this names the same packet everywhere.
struct PacketPosition {
  std::uint8_t dir = 0;
  std::uint64_t number = 0;  // In its direction, from 1
};

// What a device recorded, up to the first firing.
struct CaseObservation {
  std::optional<Firing> firing;          // With the device's own frame number
  std::optional<PacketPosition> packet;  // That fired
  bool has_gap = false;
  std::string losses;       // Of a run that did not fire: what it lost, if anything
  bool timer_runs = false;  // At the end of a run that did not fire
  bool replays_packets = false;
};

// Every packet must reach the host whole, to be counted and to show which branches it takes.
// Filters do not change what the sequencer sees.
trigger::Program without_filters(trigger::Program program) {
  program.drops.clear();
  program.keep.reset();
  for (trigger::State& state : program.states) {
    for (trigger::Branch& branch : state.branches) {
      branch.actions.drop = false;
      branch.actions.keep_bytes = 0;
    }
  }
  return program;
}

// One case on one device.
class CaseRun {
 public:
  CaseRun(const TriggerCase& one, CaseHost& host) : case_(one), host_(host), link_(one.link) {
    if (one.traffic.source == CaseTraffic::Source::kCapture) link_.setup.replay = one.traffic.path;
    if (one.traffic.source == CaseTraffic::Source::kGenerate)
      link_.setup.replay = host.generate(one.traffic);
  }

  CaseObservation observe(const std::string& device, TriggerCoverage& coverage) {
    CaseObservation seen;
    device::Settings settings = link_.settings;
    settings.trigger = case_.trigger->program;
    const device::Settings as_written = settings;
    settings.trigger = without_filters(case_.trigger->program);
    with_analyzer(device, settings, [&](const Analyzer& analyzer) {
      // The device must take the trigger with its filters too.
      analyzer.device().configure(as_written);
      analyzer.device().configure(settings);
      seen = watch(analyzer, coverage);
    });
    if (!seen.packet) return seen;
    if (seen.has_gap) {
      seen.firing->frame.reset();
    } else if (seen.replays_packets) {
      seen.firing->frame = frame_in_file(*seen.packet);
    } else if (device != "model") {
      if (const auto frame = frame_on_model(*seen.packet)) seen.firing->frame = frame;
    }
    return seen;
  }

 private:
  void with_analyzer(const std::string& device, const device::Settings& settings,
                     const std::function<void(const Analyzer&)>& use) {
    RecordOptions options = link_;
    options.device = device;
    const auto record = [&](const RecordOptions& given) {
      use(Analyzer(given, [&settings](const protocol::Description*) { return settings; }));
    };
    if (case_.traffic.source != CaseTraffic::Source::kScript) return record(options);
    host_.run_script(case_.traffic, options, record);
  }

  // Arms the device, and gives `visit` its records until that returns false. A script still runs
  // to its end, since it may yet fail.
  void read_records(const Analyzer& analyzer, const std::function<bool(const Record&)>& visit) {
    device::Device& device = analyzer.device();
    device.arm();
    Record record;
    bool wants_more = true;
    for (device::Read read{}; (read = device.read(record)) != device::Read::kEnd;) {
      host_.poll();
      if (read == device::Read::kRecord && wants_more) wants_more = visit(record);
      if (!wants_more && analyzer.replay() != nullptr) return;
    }
    if (analyzer.replay() != nullptr && !analyzer.replay()->fault().empty() &&
        device.status().stop_reason == hw::StopReason::kExternal)
      throw InputError(analyzer.replay()->fault());
  }

  CaseObservation watch(const Analyzer& analyzer, TriggerCoverage& coverage) {
    CaseObservation seen;
    seen.replays_packets = analyzer.source().traffic.replays(sim::FileReplay::Format::kPackets);
    std::optional<TriggerCoverage::Run> follower;
    std::optional<std::uint64_t> first_packet_ns;
    std::optional<std::uint64_t> fired_ns;
    std::array<std::uint64_t, hw::kDirections> packets{};
    read_records(analyzer, [&](const Record& record) {
      if (record.is_packet() && !first_packet_ns) first_packet_ns = record.time_ns;
      if (fired_ns) return !first_packet_ns;
      if (!follower) follower.emplace(coverage, analyzer.device().status().start_time_ns);
      follower->take(record);
      seen.has_gap |= record.kind == Kind::kGap && record.is_break();
      if (record.is_packet()) ++packets[record.dir];
      if (!record.trigger) return true;
      fired_ns = record.time_ns;
      seen.firing = {.kind = record.kind};
      if (record.is_packet()) {
        seen.packet = {record.dir, packets[record.dir]};
        seen.firing->frame = packets[0] + packets[1];
      }
      return !first_packet_ns;
    });
    const device::Status status = analyzer.device().status();
    if (fired_ns) {
      seen.firing->time_ns =
          static_cast<std::int64_t>(*fired_ns - first_packet_ns.value_or(status.start_time_ns));
    } else {
      if (!follower) follower.emplace(coverage, status.start_time_ns);
      follower->pass_time(status.stop_time_ns.value_or(0));
      if (status.keys_lost != 0) seen.losses = fmt::format("{} key(s)", status.keys_lost);
      if (status.lost != 0) seen.losses = fmt::format("{} packet(s)", status.lost);
      seen.timer_runs = status.timeout_due_ns.has_value();
    }
    return seen;
  }

  // Frames of other protocols are not replayed, but Wireshark numbers them too.
  [[nodiscard]] std::optional<std::uint64_t> frame_in_file(PacketPosition packet) const {
    trace::Reader reader(trace::InputFile(link_.setup.replay), trace::Links::kTapped);
    reader.skip_checks();
    const sim::FileReplay replay(link_.setup.replay, link_.protocol);
    while (const trace::Entry* const entry = reader.next()) {
      const Record& record = entry->record;
      if (record.is_packet() && replay.replays(record) && record.dir == packet.dir &&
          --packet.number == 0)
        return entry->frame;
    }
    return std::nullopt;
  }

  // The model keeps the order in which a script or a waveform gives its packets.
  std::optional<std::uint64_t> frame_on_model(PacketPosition packet) {
    std::uint64_t frame = 0;
    try {
      with_analyzer("model", {}, [&](const Analyzer& analyzer) {
        device::Settings settings;
        settings.duration_ns = link_.settings.duration_ns;
        analyzer.device().configure(settings);
        read_records(analyzer, [&](const Record& record) {
          frame += record.is_packet() ? 1 : 0;
          return !record.is_packet() || record.dir != packet.dir || --packet.number != 0;
        });
      });
    } catch (const InputError&) {
      return std::nullopt;  // It needs lanes, so the RTL's order is the only one
    }
    return packet.number == 0 ? std::optional(frame) : std::nullopt;
  }

  const TriggerCase& case_;
  CaseHost& host_;
  RecordOptions link_;
};

bool is_met(const Expectation& expected, const std::optional<Firing>& firing) {
  if (!firing || !expected.fires) return firing.has_value() == expected.fires;
  if (expected.frame) return firing->frame == expected.frame;
  if (!expected.between) return true;
  const auto time_ns = static_cast<std::uint64_t>(firing->time_ns);
  return firing->time_ns >= 0 && time_ns >= expected.between->earliest_ns &&
         time_ns <= expected.between->latest_ns;
}

// To the nanosecond, and in a form that a case file takes.
std::string exact_microseconds(std::uint64_t time_ns) {
  return time_ns % 1000 == 0 ? fmt::format("{}us", time_ns / 1000)
                             : fmt::format("{}.{:03}us", time_ns / 1000, time_ns % 1000);
}

std::string what_happened(const CaseObservation& seen) {
  if (!seen.losses.empty())
    return fmt::format("the analyzer lost {}, so its silence proves nothing", seen.losses);
  if (!seen.firing) {
    return seen.timer_runs ? "it did not fire. A timer still ran at the end; "
                             "record = { at-end = \"idle\" } waits for it"
                           : "it did not fire";
  }
  const Firing& firing = *seen.firing;
  const std::string cause = firing.frame  ? fmt::format("frame {}", *firing.frame)
                            : seen.packet ? "a packet whose number a gap has hidden"
                            : firing.kind == Kind::kTimer
                                ? "a time-out"
                                : fmt::format("the event '{}'", name(firing.kind));
  return fmt::format("it fired on {}, at {}{}", cause, firing.time_ns < 0 ? "-" : "",
                     exact_microseconds(static_cast<std::uint64_t>(std::abs(firing.time_ns))));
}

}  // namespace

std::string describe(const Expectation& expected) {
  if (expected.frame) return fmt::format("fire on frame {}", *expected.frame);
  if (!expected.between) return expected.fires ? "fire" : "not fire";
  return fmt::format("fire between {} and {}", exact_microseconds(expected.between->earliest_ns),
                     exact_microseconds(expected.between->latest_ns));
}

TriggerCoverage& CaseRunner::coverage_of(const TriggerCase& one) {
  for (TriggerCoverage& known : coverage_) {
    if (&known.trigger() == one.trigger.get()) return known;
  }
  return coverage_.emplace_back(one.trigger);
}

CaseResult CaseRunner::run(const TriggerCase& one, const std::string& device) {
  using Verdict = CaseResult::Verdict;
  if (!one.device.empty() && one.device != device)
    return {&one, device, Verdict::kSkipped, "it runs only on " + one.device};
  CaseResult result{&one, device};
  const auto start = std::chrono::steady_clock::now();
  try {
    const CaseObservation seen = CaseRun(one, host_).observe(device, coverage_of(one));
    result.firing = seen.firing;
    if (!is_met(one.expected, seen.firing) || !seen.losses.empty()) {
      result.verdict = Verdict::kFail;
      result.message =
          fmt::format("it should {}, but {}", describe(one.expected), what_happened(seen));
    }
  } catch (const InputError& error) {
    result.verdict = Verdict::kError;
    result.message = error.what();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace ibscope::capture
