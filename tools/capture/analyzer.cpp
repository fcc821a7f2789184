#include "capture/analyzer.hpp"

#include <algorithm>
#include <vector>

#include "analysis/front_end.hpp"
#include "analysis/omissions.hpp"
#include "bench/bench.hpp"
#include "bench/wave_view.hpp"
#include "capture/devices.hpp"
#include "ibscope/device/callbacks.hpp"
#include "ibscope/device/simulator.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/usb/port.hpp"
#include "model/model_device.hpp"

namespace ibscope::capture {
namespace {

using ReplayFormat = sim::FileReplay::Format;

bool has_lanes(const sim::FrontEnd& front_end) {
  return protocol::front_end(front_end.protocol).has_line_code();
}

bool overrides_lanes(const device::Settings& settings) {
  return std::ranges::any_of(settings.lanes,
                             [](const hw::LinkLanes& one) { return one.pack() != 0; });
}

bool describes_lanes(const RecordOptions& options) {
  const sim::LinkOptions& link = options.setup.link;
  return link.speed.rate != sim::LinkSpeed().rate || link.speed.lanes != sim::LinkSpeed().lanes ||
         link.speed.gbps != 0 || !link.training || link.bit_error_rate > 0 ||
         std::ranges::any_of(link.directions, &sim::DirectionOptions::is_given) ||
         overrides_lanes(options.settings);
}

// Throws InputError for options that do not fit the traffic or its front end.
void check_simulation(const RecordOptions& options, const sim::Traffic& traffic) {
  const sim::FrontEnd& front_end = traffic.front_end;
  if (!traffic.replay && !traffic.feed) throw InputError(std::string(front_end.lacks_traffic));
  if (!has_lanes(front_end) && describes_lanes(options)) {
    throw InputError(
        fmt::format("{} has no lanes, so it takes no rate, width, skew, wiring or bit errors",
                    front_end.tapped));
  }
  if (std::ranges::count(front_end.timings, options.setup.link.timing) != 0) return;
  std::vector<std::string_view> names;
  names.reserve(front_end.timings.size());
  for (const sim::Timing timing : front_end.timings)
    names.push_back(sim::kTimingNames[static_cast<std::size_t>(timing)]);
  throw BadOption("timing", fmt::format("{} takes {}", front_end.tapped, fmt::join(names, " or ")));
}

}  // namespace

Analyzer::Analyzer(const RecordOptions& options, const SettingsFor& settings_for) {
  if (!is_simulated(options.device)) {
    open_real(options);
    settings_ = device::fitted(settings_for(device_->info().description), device_->info());
    return;
  }
  // A script has no description, and need not start if the trigger is wrong.
  if (options.connect) settings_for(nullptr);
  source_ = sim::open_source(options.setup, {options.protocol, options.connect});
  settings_ = settings_for(source_->description());
  check_simulation(options, source_->traffic);
  open_simulated(options);
  check_feed(settings_);
}

void Analyzer::check_feed(const device::Settings& settings) const {
  if (feed() == sim::Feed::kPackets && (settings.codes || overrides_lanes(settings)))
    throw InputError("--feed packets has no lanes, and so no raw codes, polarity or lane order");
  if (feed() == sim::Feed::kStream && overrides_lanes(settings))
    throw InputError(
        "the engine gets frames from a MAC, and no lanes: it takes no --polarity or --lane-order");
}

std::optional<sim::Feed> Analyzer::feed() const {
  const sim::Traffic& traffic = source_->traffic;
  if (!bench_ || !has_lanes(traffic.front_end)) return std::nullopt;
  return traffic.setup.feed == sim::Feed::kPackets ? sim::Feed::kPackets : source_->own_feed();
}

void Analyzer::open_real(const RecordOptions& options) {
  if (device::is_simulator_name(options.device) ||
      (options.device.find('/') == std::string::npos && !usb::is_usb_name(options.device) &&
       !device::is_mapped_name(options.device))) {
    throw BadOption("device", in_quotes(options.device) +
                                  " is not sim, model, usb, /dev/ibscopeN, /dev/uioN or map:FILE");
  }
  device_ = device::open_analyzer(options.device);
  if (!options.simulation_flag.empty()) {
    throw InputError(
        fmt::format("{} is for the devices sim and model. For one in a guest, give it to "
                    "tools/vm, or to 'ibscope-card link' there",
                    options.simulation_flag));
  }
  const hw::Protocol own = device_->info().protocol;
  if (options.protocol.value_or(own) != own) {
    throw BadOption("protocol", fmt::format("{} has a BusEngine for {}", printable(options.device),
                                            protocol::front_end(own).name));
  }
  source_ = sim::open_source({}, {.protocol = own});
}

void Analyzer::open_simulated(const RecordOptions& options) {
  const protocol::Description* const description = source_->description();
  sim::BenchOptions board = board_of(options, settings_);
  if (description != nullptr) board.description = description->text;
  if (lower_case(options.device) == "model") {
    if (options.setup.feed != sim::Feed::kLanes)
      throw BadOption("feed", "it is for the device sim, since the model has no RTL to feed");
    device_ = sim::open_model(
        sim::with_pins(source_->model_events(), board.pins, board.timer_wait_ns.has_value()),
        source_->traffic.front_end.protocol, board.timer_wait_ns.value_or(0), description);
  } else {
    bench_ = std::make_shared<sim::Bench>(board, source_->fed_rtl());
    device_ = device::open_engine(bench_, "sim");
  }
}

bool Analyzer::uploads() const { return usb::is_usb_name(device_->info().name); }

bool Analyzer::may_lack_lock() const {
  const sim::Traffic& traffic = source_->traffic;
  return has_lanes(traffic.front_end) && !traffic.feed && !traffic.replays(ReplayFormat::kPackets);
}

Omitted Analyzer::omitted_by_source() const {
  if (replay() == nullptr) return 0;
  // What the source adds to the summary, such as a channel that it lacks, can mean omissions too.
  analysis::Json facts;
  source_->add_to_summary(facts, {});
  return analysis::omitted_in_a_replay_of(replay()->metadata()) |
         analysis::front_end(device_->info().protocol).omitted_by_tap(facts);
}

void Analyzer::save_waves(bool run_was_good) const {
  const std::string& waves = source_->traffic.setup.bench.waves;
  if (waves.empty()) return;
  bench_->save_waves(run_was_good);
  if (!run_was_good) return;
  const trigger::Program program = device::program_of(settings_);
  sim::write_wave_view(waves, program, trigger::compile(program, device_->info().capacity));
}

}  // namespace ibscope::capture
