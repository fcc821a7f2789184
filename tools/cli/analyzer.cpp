#include "analyzer.hpp"

#include "model/model_device.hpp"
#include "traffic/packet_stream.hpp"

#ifdef IBSCOPE_SIM
#include "bench/bench.hpp"
#include "bench/wave_view.hpp"
#endif

namespace ibscope::cli {

bool is_simulated(const std::string& device) {
  return lower_case(device) == "sim" || lower_case(device) == "model";
}

Analyzer::Analyzer(const RecordOptions& options) : waves_(options.setup.bench.waves) {
  if (is_simulated(options.device)) {
    if (!options.script.empty()) {
      if (!options.setup.replay.empty()) throw InputError("give --replay or --script, not both");
      script_ = std::make_unique<ScriptRun>(options.script, options.setup);
    } else if (!options.setup.replay.empty()) {
      replay_ = std::make_unique<sim::FileReplay>(options.setup.replay);
    } else if (!options.from_shell) {
      throw InputError(
          "the simulated link needs --replay FILE, which 'ibscope generate' makes, or --script "
          "FILE.lua");
    }
    lower_case(options.device) == "sim" ? open_rtl(options.setup) : open_model(options.setup);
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
  device_ = sim::open_model(sim::ideal_link(setup.link, packets(false), setup.bench.pins));
}

std::optional<double> Analyzer::share_replayed() const {
  return replay_ ? std::optional(replay_->share_read()) : std::nullopt;
}

#ifdef IBSCOPE_SIM
void Analyzer::open_rtl(const sim::Setup& setup) {
  bench_ = std::make_shared<sim::Bench>(
      setup.board(), replay_ ? replay_->stimulus(setup.link, setup.bench.seed)
                             : sim::transmit_packets(setup.link, setup.bench.seed, packets(true)));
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
void Analyzer::open_rtl(const sim::Setup& /*setup*/) {
  throw IoError("this ibscope was built without the RTL simulation; use --device model");
}

void Analyzer::save_waves(const device::Settings& /*settings*/, bool /*run_was_good*/) const {}
#endif

}  // namespace ibscope::cli
