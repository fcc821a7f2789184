#include <cstdio>
#include <memory>

#include "bench/bench.hpp"
#include "bench/wave_view.hpp"
#include "commands.hpp"
#include "ibscope/trace/writer.hpp"
#include "link/file_replay.hpp"
#include "model/model_device.hpp"
#include "record_options.hpp"
#include "run_report.hpp"
#include "terminal.hpp"
#include "trigger_check.hpp"

namespace ibscope::cli {
namespace {

void check_usage(const RecordOptions& options) {
  if (lower_case(options.device) != "sim" && lower_case(options.device) != "model") {
    const std::string message =
        fmt::format("--device: {} is not a device of this ibscope, which has sim and model",
                    in_quotes(options.device));
    if (options.device == "usb" || options.device.starts_with("/dev/")) throw IoError(message);
    throw InputError(message);
  }
  if (options.replay.empty()) {
    throw InputError("the simulated link needs --replay FILE; 'ibscope generate' makes one");
  }
  if (options.json && options.output == "-") throw InputError("--json and '-o -' both need stdout");
  trace::refuse_same_file(options.replay, options.output);
  trace::refuse_same_file(options.trigger_file.value_or(""), options.output);
  trace::refuse_same_file(options.replay, options.bench.waves);
  trace::refuse_same_file(options.output, options.bench.waves);
}

// The device, and the bench behind it if it is the RTL.
struct Analyzer {
  Analyzer(const RecordOptions& options, sim::FileReplay& replay) : waves(options.bench.waves) {
    if (lower_case(options.device) == "sim") {
      sim::BenchOptions board = options.bench;
      board.speed = options.link.speed;
      bench = std::make_shared<sim::Bench>(board, replay.stimulus(options.link, board.seed));
      device = device::open_engine(bench, "sim");
    } else if (replay.holds_lanes() || !waves.empty() || options.bench.bus.stall_share > 0) {
      throw InputError(
          "the model has no lanes, bus or signals: lane files, stalls and waves need the sim "
          "device");
    } else {
      device = sim::open_model(sim::ideal_link(
          options.link, [&replay] { return replay.packets(); }, options.bench.pins));
    }
  }

  void save_waves(const device::Settings& settings, bool run_was_good) const {
    if (waves.empty()) return;
    bench->save_waves(run_was_good);
    if (!run_was_good) return;
    const trigger::Program program = device::program_of(settings);
    sim::write_wave_view(waves, program, trigger::compile(program, device->info().capacity));
  }

  std::string waves;
  std::shared_ptr<sim::Bench> bench;
  std::unique_ptr<device::Device> device;
};

// Moves records from an armed device into a trace until the run ends.
class Recording {
 public:
  Recording(device::Device& device, const device::Settings& settings, const sim::FileReplay& replay,
            trace::Writer& writer)
      : device_(device), settings_(settings), replay_(replay), writer_(writer) {}

  // Gives the device's failure, or nothing. A failure of the trace is thrown.
  std::string run(bool watch_keyboard) {
    constexpr std::uint64_t kRecordsPerLook = 1024;
    Record record;
    for (std::uint64_t records = 0;;) {
      device::Read outcome{};
      try {
        outcome = device_.read(record);
        if (outcome == device::Read::kEnd) return {};
        if (outcome != device::Read::kRecord || ++records % kRecordsPerLook == 0)
          attend(watch_keyboard);
      } catch (const IoError& failure) {
        return failure.what();
      }
      if (outcome == device::Read::kRecord) {
        writer_.write(record);
        tally_.add(record);
      }
    }
  }

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  void attend(bool watch_keyboard) {
    if (button_requested(watch_keyboard)) device_.press_button();
    if (stop_requested() && !stopping_) {
      stopping_ = true;
      device_.stop();
    }
    if (progress_.due())
      progress_.show(progress_text(device_.status(), settings_, replay_.share_read()));
  }

  device::Device& device_;
  const device::Settings& settings_;
  const sim::FileReplay& replay_;
  trace::Writer& writer_;
  ProgressLine progress_;
  Tally tally_;
  bool stopping_ = false;
};

int record(const RecordOptions& options) {
  check_usage(options);
  const device::Settings settings = settings_of(options);
  sim::FileReplay replay(options.replay);
  catch_signals();
  const Analyzer analyzer(options, replay);
  const auto& device = analyzer.device;
  device->configure(settings);
  if (settings.trigger) warn_of_problems(*settings.trigger);

  trace::OutputFile file(options.output);
  trace::Writer writer(file, settings_json(options, settings));
  const bool waits = device::Window(settings).overwrites;
  device->arm();
  Tally tally;
  std::string failure;
  {
    Recording recording(*device, settings, replay, writer);
    failure = recording.run(waits && options.replay != "-");
    tally = recording.tally();
  }
  if (!failure.empty()) {
    analyzer.save_waves(settings, false);
    throw IoError(fmt::format("{}; what came before is in {}", failure, printable(file.salvage())));
  }
  const device::Status status = device->status();
  const std::string summary = summary_json(tally, status, settings);
  writer.write_summary(summary);

  // The bench reads ahead, so damage matters only if the run got that far.
  const bool damaged = !replay.fault().empty() && !stop_requested() &&
                       status.stop_reason == hw::StopReason::kExternal;
  std::string path = options.output;
  if (damaged) {
    path = file.salvage();
  } else {
    file.commit();
  }
  analyzer.save_waves(settings, !damaged);
  const std::string text =
      options.json ? summary + "\n" : summary_text(tally, status, settings, path);
  std::fputs(text.c_str(), options.output == "-" ? stderr : stdout);

  if (damaged) {
    throw InputError(
        fmt::format("{}\n  what came before is recorded in {}", replay.fault(), printable(path)));
  }
  if (!tally.link_was_up && status.recorded + status.dropped + status.lost == 0 &&
      replay.holds_lanes()) {
    report("neither direction locked: the lanes show no training sequence or skip set");
  }
  if (tally.lost != 0)
    report(fmt::format("{} packets were lost; gap records say where", tally.lost));
  if (!status.trigger_time_ns && (waits || (settings.trigger && settings.trigger->can_fire()))) {
    report("the trigger never fired; 'ibscope trigger explain' can say why");
    return kAnswerIsNo;
  }
  return kDone;
}

}  // namespace

void add_record(Command& root) {
  const auto options = std::make_shared<RecordOptions>();
  Command command = root.subcommand("record", "Record a link into a trace that Wireshark opens");
  add_record_flags(command, *options);
  command.runs([options] { return record(*options); });
}

}  // namespace ibscope::cli
