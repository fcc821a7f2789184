#include <cstdio>
#include <ctime>
#include <exception>
#include <memory>
#include <utility>

#include "analysis/omissions.hpp"
#include "analyzer.hpp"
#include "commands.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/units.hpp"
#include "record_options.hpp"
#include "run_report.hpp"
#include "terminal.hpp"
#include "trigger_check.hpp"

namespace ibscope::cli {
namespace {

void check_usage(const RecordOptions& options) {
  if (options.json && trace::names_stdout(options.output))
    throw InputError("--json and '-o -' both need stdout");
}

// From the coarse clock, which is cheap enough to read for every record.
std::uint64_t tenths_of_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return 10 * now.tv_sec + now.tv_nsec / 100'000'000;
}

// Moves records from an armed device into a trace until the run ends.
class Recording {
 public:
  Recording(const Analyzer& analyzer, const device::Settings& settings, trace::OutputFile& file,
            trace::Writer& writer, bool reports_json)
      : analyzer_(analyzer),
        device_(analyzer.device()),
        settings_(settings),
        file_(file),
        writer_(writer),
        reports_json_(reports_json),
        progress_(reports_json) {}

  // Gives the device's failure, or nothing. A failure of the trace is thrown.
  std::string run(bool watch_keyboard) {
    constexpr std::uint64_t kRecordsPerLook = 1024;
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
        if (analyzer_.replays_a_gap()) record.omitted |= omitted::kLoss;
        writer_.write(record);
        tally_.add(record);
      }
      // On a quiet link, ordered sets may trickle in so that no read ever comes back empty.
      const std::uint64_t last_tick = std::exchange(tick, tenths_of_seconds());
      if (outcome != device::Read::kRecord || tick != last_tick) {
        file_.pass_on_to_reader();
      } else if (++records % kRecordsPerLook != 0) {
        continue;
      }
      attend_despite_failure(watch_keyboard);
    }
  }

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  // A device that no longer answers may have sent records that are not read yet. If it does answer
  // again, the run is stopped.
  void attend_despite_failure(bool watch_keyboard) {
    try {
      if (!failure_.empty()) device_.stop();
      attend(watch_keyboard);
    } catch (const IoError& failure) {
      if (failure_.empty()) failure_ = failure.what();
    }
  }

  void attend(bool watch_keyboard) {
    if (button_requested(watch_keyboard)) device_.press_button();
    if (stop_requested() && !std::exchange(stopping_, true)) {
      const bool only_uploads =
          analyzer_.uploads() && device_.status().state == hw::RunState::kIdle;
      only_uploads ? device_.abort_upload() : device_.stop();
    }
    if (second_stop_requested() && !std::exchange(aborting_, true)) device_.abort_upload();
    if (progress_.due())
      progress_.show((reports_json_ ? progress_json : progress_text)(device_.status(), settings_,
                                                                     analyzer_.share_replayed()));
  }

  const Analyzer& analyzer_;
  device::Device& device_;
  const device::Settings& settings_;
  trace::OutputFile& file_;
  trace::Writer& writer_;
  bool reports_json_;
  ProgressLine progress_;
  Tally tally_;
  std::string failure_;
  bool stopping_ = false;
  bool aborting_ = false;
};

int record(const RecordOptions& options) {
  check_usage(options);
  const device::Settings settings = settings_of(options);
  const Analyzer analyzer(options, settings);
  catch_signals();
  if (analyzer.uploads()) allow_second_stop();
  device::Device& device = analyzer.device();
  device.configure(settings);
  if (settings.trigger) warn_of_problems(*settings.trigger);

  trace::OutputFile file(options.output);
  trace::Metadata head{.settings = settings_json(options, settings, device.info())};
  head.omitted = analysis::omitted_in(head) | analyzer.omitted_by_source();
  trace::Writer writer(file, head,
                       analyzer.taps_upli() ? trace::kLinkTypeUpli : trace::kLinkTypeErf);
  writer.keep_on_failure();
  file.pass_on_to_reader();
  const bool waits = device::Window(settings).overwrites;
  device.arm();
  Tally tally;
  std::string failure;
  {
    Recording recording(analyzer, settings, file, writer, options.progress);
    failure = recording.run(waits && options.setup.replay != "-");
    tally = recording.tally();
  }
  writer.declare(analyzer.omitted_by_source());
  device::Status status;
  try {
    if (failure.empty()) status = device.status();
  } catch (const IoError& error) {
    failure = error.what();
  }
  if (!failure.empty()) {
    const std::string path = file.salvage();
    analyzer.save_waves(settings, false);
    throw IoError(fmt::format("{}; {}", failure, salvage_text(tally, path)));
  }
  if (const std::string pod = stop_requested() ? "" : analyzer.pod_report(); !pod.empty())
    writer.write_model(pod);
  const Unfinished unfinished(status, options.setup.bench.pins);
  const std::string summary =
      summary_json(tally, status, settings, unfinished,
                   analyzer.taps_upli() ? std::optional(analyzer.tap_facts()) : std::nullopt);
  writer.write_summary(summary);

  // The bench reads ahead, so damage matters only if the run got that far.
  const bool damaged = !analyzer.replay_fault().empty() && !stop_requested() &&
                       status.stop_reason == hw::StopReason::kExternal;
  std::string path = options.output;
  std::exception_ptr name_taken;
  try {
    if (damaged) {
      path = file.salvage();
    } else {
      file.commit();
    }
  } catch (const trace::NameTaken& taken) {
    path = taken.kept();
    name_taken = std::current_exception();
  }
  analyzer.save_waves(settings, !damaged);
  const int script_status = analyzer.end_script();
  const std::string text =
      options.json ? summary + "\n"
                   : summary_text(tally, status, settings, path, is_simulated(options.device));
  std::fputs(text.c_str(), trace::names_stdout(options.output) ? stderr : stdout);
  for (const std::string& notice : analyzer.notices()) report(notice);

  if (name_taken) std::rethrow_exception(name_taken);
  if (damaged) {
    throw InputError(fmt::format("{}\n  what came before is recorded in {}",
                                 analyzer.replay_fault(), printable(path)));
  }
  if (!tally.link_was_up && status.recorded + status.dropped + status.lost == 0 &&
      analyzer.may_lack_lock()) {
    report("neither direction locked: the lanes show no training sequence or skip set");
  }
  if (status.left_out_bytes != 0) {
    report(fmt::format("{} of the buffer were not uploaded; those packets count as overwritten",
                       format_size(status.left_out_bytes)));
  }
  if (tally.lost != 0)
    report(fmt::format("{} packets were lost; gap records say where", tally.lost));
  const bool idling_would_help = is_simulated(options.device) && !options.idles_at_end &&
                                 status.stop_reason == hw::StopReason::kExternal;
  for (const std::string& notice : notices_of(unfinished, idling_would_help)) report(notice);
  if (script_status != kDone) {
    report(fmt::format("{} failed; what it sent is recorded", printable(options.script)));
    return kAnswerIsNo;
  }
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
