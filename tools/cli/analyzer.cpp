#include "analyzer.hpp"

#include "analysis/omissions.hpp"
#include "model/model_device.hpp"
#include "traffic/packet_stream.hpp"
#include "ualink/frames.hpp"

#ifdef IBSCOPE_SIM
#include "bench/bench.hpp"
#include "bench/wave_view.hpp"
#include "infiniband/bench/rtl.hpp"
#include "ualink/bench/rtl.hpp"
#endif

namespace ibscope::cli {
namespace {

sim::SignalMap signal_map(const RecordOptions& options) {
  sim::SignalMap map =
      options.signals.empty() ? sim::SignalMap() : sim::SignalMap::load(options.signals);
  if (!options.scope.empty()) map.scope = options.scope;
  return map;
}

bool describes_lanes(const RecordOptions& options) {
  const sim::LinkOptions& link = options.setup.link;
  return link.speed.rate != sim::LinkSpeed().rate || link.speed.lanes != sim::LinkSpeed().lanes ||
         !link.training || link.bit_error_rate > 0 ||
         std::ranges::any_of(link.directions,
                             [](const sim::DirectionOptions& one) {
                               return one.ppm || one.delay_bits || one.inverted != 0 ||
                                      one.reversed;
                             }) ||
         std::ranges::any_of(options.settings.lanes,
                             [](const hw::LinkLanes& one) { return one.pack() != 0; });
}

std::unique_ptr<device::Device> model_on(sim::EventSourceFactory link,
                                         const sim::BenchOptions& board, hw::Protocol protocol) {
  if (board.timer_wait_ns) link = sim::end_after_pins(std::move(link), board.pins);
  return sim::open_model(std::move(link), protocol, board.timer_wait_ns.value_or(0));
}

}  // namespace

bool is_simulated(const std::string& device) {
  return lower_case(device) == "sim" || lower_case(device) == "model";
}

Analyzer::Analyzer(const RecordOptions& options, const device::Settings& settings)
    : waves_(options.setup.bench.waves) {
  if (is_simulated(options.device)) {
    open_simulation(options, setup_of(options, settings));
    return;
  }
  if (options.device.find('/') == std::string::npos && !usb::is_usb_name(options.device)) {
    throw InputError(fmt::format("--device: {} is not sim, model, usb or /dev/ibscopeN",
                                 in_quotes(options.device)));
  }
  device_ = device::open_analyzer(options.device);
  if (!options.simulation_flag.empty()) {
    throw InputError(
        fmt::format("{} is for the devices sim and model. For one in a guest, give it to "
                    "tools/vm, or to 'ibscope-card link' there",
                    options.simulation_flag));
  }
  if (const hw::Protocol own = device_->info().protocol; options.protocol.value_or(own) != own) {
    throw InputError(
        fmt::format("--protocol: {} has a BusEngine for {}", printable(options.device), name(own)));
  }
}

void Analyzer::open_simulation(const RecordOptions& options, const sim::Setup& setup) {
  hw::Protocol protocol = options.protocol.value_or(hw::Protocol::kInfiniband);
  if (!options.script.empty()) {
    if (!setup.replay.empty()) throw InputError("give --replay or --script, not both");
    script_ = std::make_unique<ScriptRun>(options.script, setup, protocol);
  } else if (!setup.replay.empty()) {
    replay_ = std::make_unique<sim::FileReplay>(setup.replay, signal_map(options));
    protocol = replay_->holds_upli() ? hw::Protocol::kUalink : hw::Protocol::kInfiniband;
    if (options.protocol.value_or(protocol) != protocol) {
      throw InputError(fmt::format("{}: it is no {}", printable(setup.replay),
                                   replay_->holds_upli() ? "InfiniBand traffic, but UALink's"
                                                         : "VCD, FST or trace of UALink"));
    }
  } else if (!options.from_shell && protocol == hw::Protocol::kUalink) {
    throw InputError("UALink needs --replay with a VCD or FST file, or --script FILE.lua");
  } else if (!options.from_shell) {
    throw InputError(
        "the simulated link needs --replay FILE, which 'ibscope generate' makes, or --script "
        "FILE.lua");
  }
  if (!(options.signals + options.scope).empty() && !(replay_ && replay_->holds_waveform()))
    throw InputError("--signals and --scope are for the replay of a VCD or FST file");
  const bool is_rtl = lower_case(options.device) == "sim";
  if (protocol == hw::Protocol::kInfiniband)
    return is_rtl ? open_rtl(setup, {}) : open_model(setup);
  if (describes_lanes(options))
    throw InputError("UPLI has no lanes, so it takes no rate, width, skew, wiring or bit errors");
  if (is_rtl) return open_rtl(setup, upli_input(setup));
  if (!waves_.empty()) throw InputError("the model has no signals: waves need the sim device");
  if (setup.link.timing == sim::Timing::kFlood || setup.bench.bus.stall_share > 0)
    throw InputError("the model loses nothing: floods and stalls need the sim device");
  device_ =
      model_on(sim::ideal_tap(upli_input(setup).open, setup.bench.pins), setup.bench, protocol);
}

sim::UpliInput Analyzer::upli_input(const sim::Setup& setup) {
  if (setup.link.timing == sim::Timing::kPacked)
    throw InputError("--timing: UPLI takes keep or flood");
  if (!replay_)
    pod_ = std::make_unique<sim::CycleReceiver>(script_ ? script_->socket() : Child::kSocket);
  return {[this] { return pod_ ? pod_->cycles() : replay_->cycles(); },
          setup.link.timing == sim::Timing::kKeep};
}

sim::TapFacts Analyzer::tap_facts() const {
  return replay_ ? replay_->facts() : pod_ ? pod_->facts() : sim::TapFacts();
}

Omitted Analyzer::omitted_by_source() const {
  if (!replay_) return 0;
  Omitted bits = analysis::omitted_in_a_replay_of(replay_->metadata());
  for (const std::string_view channel : replay_->facts().absent_channels)
    bits |= analysis::omitted_by_absent_channel(channel);
  return bits;
}

sim::PacketSourceFactory Analyzer::packets(bool has_lanes) const {
  if (replay_) return [this] { return replay_->packets(); };
  return [this, has_lanes] {
    return std::make_unique<sim::PacketReceiver>(script_ ? script_->socket() : Child::kSocket,
                                                 has_lanes);
  };
}

void Analyzer::open_model(const sim::Setup& setup) {
  if ((replay_ && replay_->holds_lanes()) || !waves_.empty() || setup.bench.bus.stall_share > 0) {
    throw InputError(
        "the model has no lanes, bus or signals: lane files, stalls and waves need the sim device");
  }
  device_ = model_on(sim::ideal_link(setup.link, packets(false), setup.bench.pins), setup.bench,
                     hw::Protocol::kInfiniband);
}

std::optional<double> Analyzer::share_replayed() const {
  return replay_ ? std::optional(replay_->share_read()) : std::nullopt;
}

#ifdef IBSCOPE_SIM
void Analyzer::open_rtl(const sim::Setup& setup, const std::optional<sim::UpliInput>& tap) {
  bench_ = std::make_shared<sim::Bench>(
      setup.bench,
      tap ? ualink::rtl(*tap)
          : infiniband::rtl(
                setup.link.speed,
                replay_ ? replay_->stimulus(setup.link, setup.bench.seed)
                        : sim::transmit_packets(setup.link, setup.bench.seed, packets(true))));
  device_ = device::open_engine(bench_, "sim");
}

void Analyzer::save_waves(const device::Settings& settings, bool run_was_good) const {
  if (waves_.empty()) return;
  bench_->save_waves(run_was_good);
  if (!run_was_good) return;
  const trigger::Program program = device::program_of(settings);
  sim::write_wave_view(waves_, program, trigger::compile(program, device_->info().capacity));
}
#else
void Analyzer::open_rtl(const sim::Setup& /*setup*/, const std::optional<sim::UpliInput>& /*tap*/) {
  throw IoError("this ibscope was built without the RTL simulation; use --device model");
}

void Analyzer::save_waves(const device::Settings& /*settings*/, bool /*run_was_good*/) const {}
#endif

}  // namespace ibscope::cli
