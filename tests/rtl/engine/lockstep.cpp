#include "rtl/engine/lockstep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/model_device.hpp"

namespace ibscope::testing {
namespace {

// Gives the model the events of an unfiltered run of the RTL, and so the RTL's timestamps.
class RecordedEvents final : public sim::EventSource {
 public:
  explicit RecordedEvents(const Capture& capture) : capture_(capture) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return capture_.status.start_time_ns; }
  bool next(Record& record) override {
    record = next_ < capture_.records.size()
                 ? capture_.records[next_++].view()
                 : Record{.kind = Kind::kEnd, .time_ns = capture_.status.stop_time_ns.value_or(0)};
    record.trigger = false;
    record.protocol = capture_.status.protocol;
    return true;
  }

 private:
  const Capture& capture_;
  std::size_t next_ = 0;
};

auto counts(const device::Status& status) {
  const auto of = [](const device::DirectionStatus& d) {
    return std::tuple(d.data_packets, d.link_packets, d.bytes, d.errors);
  };
  return std::tuple(status.stop_reason, status.trigger_time_ns, status.stop_time_ns,
                    status.triggers, status.recorded, status.dropped, status.lost,
                    status.written_bytes, of(status.directions[0]), of(status.directions[1]),
                    status.trigger_key.value_or(trigger::NamedKey{}).text());
}

std::optional<Saved> first_of(std::vector<Saved>::const_iterator rest, const Capture& capture) {
  return rest == capture.records.end() ? std::nullopt : std::optional(*rest);
}

}  // namespace

device::Settings random_recording(Random& random, const std::string& trigger, std::size_t packets,
                                  std::uint64_t packet_ns) {
  using enum hw::Mode;
  device::Settings settings{.buffer_bytes = random.between(200, 12'000),
                            .position = static_cast<double>(random.below(5)) / 4,
                            .trigger = trigger::Program::parse(trigger)};
  settings.mode = random.pick(std::array{kStream, kStream, kSnapshot, kEvent, kEvent, kEvent});
  if (settings.mode == kEvent && !settings.trigger->can_fire()) settings.mode = kManual;
  if (device::Window(settings).overwrites && random.chance(0.5))
    settings.segments = static_cast<std::uint32_t>(random.between(2, 12));
  if (random.chance(0.1)) settings.packet_limit = random.between(1, packets);
  if (random.chance(0.1)) settings.duration_ns = packet_ns * random.between(1, 100);
  return settings;
}

void expect_agreement(Rig& rig, const Packets& packets, const device::Settings& settings,
                      Tally& tally) {
  SCOPED_TRACE(
      fmt::format("--mode {} --buffer {} --position {}% --segments {} --count {} --duration {}ns "
                  "--drop '{}'\n{}",
                  name(settings.mode), settings.buffer_bytes, 100 * settings.position,
                  settings.segments, settings.packet_limit, settings.duration_ns,
                  settings.drop ? settings.drop->text : "", settings.trigger->text));

  // Two runs that are armed in the same cycle get the same timestamps.
  rig.open(packets);
  rig.device->configure(settings);
  const std::uint64_t armed_cycle = rig.bench->core_cycles();
  rig.device->arm();
  const Capture hardware = drain(*rig.device);
  rig.bench->save_waves();
  rig.board.waves.clear();
  rig.open(packets);
  rig.device->configure({.buffer_bytes = 1 << 16});
  while (rig.bench->core_cycles() < armed_cycle) rig.bench->read(0);
  ASSERT_EQ(rig.bench->core_cycles(), armed_cycle);
  rig.device->arm();
  const Capture unfiltered = drain(*rig.device);
  ASSERT_EQ(unfiltered.packets().size(), packets.size());

  const auto model =
      sim::open_model([&unfiltered] { return std::make_unique<RecordedEvents>(unfiltered); },
                      unfiltered.status.protocol);
  model->configure(settings);
  model->arm();
  const Capture expected = drain(*model);
  const auto [ours, theirs] = std::ranges::mismatch(hardware.records, expected.records);
  ASSERT_EQ(first_of(ours, hardware), first_of(theirs, expected))
      << "record " << ours - hardware.records.begin();
  ASSERT_EQ(counts(hardware.status), counts(expected.status));
  // The RTL's sequencer runs a little ahead of a recorder that ends the run by itself.
  if (expected.status.stop_reason == hw::StopReason::kExternal) {
    EXPECT_EQ(hardware.status.sequencer_state, expected.status.sequencer_state);
    EXPECT_EQ(hardware.status.counters, expected.status.counters);
    EXPECT_EQ(hardware.status.state_entries, expected.status.state_entries);
    EXPECT_EQ(hardware.status.keys_lost, expected.status.keys_lost);
    EXPECT_EQ(hardware.status.was_disarmed, expected.status.was_disarmed);
    EXPECT_EQ(hardware.status.timeout_due_ns, expected.status.timeout_due_ns);
  }
  tally.fired += expected.status.triggers > 0;
  tally.by_timer += !expected.of(Kind::kTimer).empty();
  tally.by_key += expected.status.trigger_key.has_value();
  tally.lost_keys += expected.status.keys_lost != 0;
  tally.disarmed += expected.status.was_disarmed;
  tally.segmented += expected.status.triggers > 1;
}

}  // namespace ibscope::testing
