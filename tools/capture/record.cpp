#include "capture/record.hpp"

#include <algorithm>
#include <iterator>

#include "capture/rig.hpp"
#include "capture/transfer.hpp"
#include "capture/trigger_problems.hpp"

namespace ibscope::capture {
namespace {

// One call of record().
class Recording {
 public:
  Recording(const RecordOptions& options, Observer& observer, Controls& controls)
      : options_(options), observer_(observer), controls_(controls), rig_(options, observer) {}

  RecordResult run() {
    configure();
    // A bad name for the metrics is refused now, since later it would only give a notice.
    if (!options_.metrics.empty())
      const trace::OutputFile trial(options_.metrics, trace::FileKind::kMetrics);
    TraceOutput output(options_, rig_);
    take_records(output);

    RecordResult result{.status = rig_.report().status, .summary = rig_.summary()};
    output.write_end(is_stopped() ? "" : first_analyzer().source().take_model_report(),
                     result.summary);
    save(output, result);

    result.text = rig_.text(output.kept_text(result.path));
    for (const Rig::Card& card : rig_.cards())
      std::ranges::move(card.analyzer.source().notices(), std::back_inserter(result.notices));
    if (result.late_failure) return result;
    std::ranges::move(rig_.notices(), std::back_inserter(result.notices));
    result.missed_trigger = rig_.report().missed_trigger();
    if (const std::string failure = rig_.failure(); !failure.empty())
      result.late_failure = std::make_exception_ptr(IoError(failure));
    return result;
  }

 private:
  const Analyzer& first_analyzer() { return rig_.cards().front().analyzer; }

  void configure() {
    const device::Settings& settings = rig_.settings();
    observer_.opened(rig_.uploads(), device::Window(settings).overwrites);
    rig_.configure();
    if (!settings.trigger) return;
    for (const std::string& problem : problems_of(*settings.trigger)) observer_.notice(problem);
  }

  // If the device fails, it keeps what has arrived, and throws.
  void take_records(TraceOutput& output) {
    rig_.device().arm();
    observer_.armed();
    Transfer transfer(options_, rig_, observer_, controls_);
    std::string failure = transfer.run(output);
    output.declare(rig_.omitted_by_sources());
    try {
      if (failure.empty()) rig_.read_final_status();
    } catch (const IoError& error) {
      failure = error.what();
    }
    if (failure.empty()) return transfer.update_metrics(rig_.report().status);
    const std::string path = output.kept_text(output.salvage());
    first_analyzer().save_waves(false);
    throw IoError(fmt::format("{}; {}", failure, rig_.report().salvage_text(path)));
  }

  // Gives the trace and the waves their names. After a damaged replay, they replace no file.
  void save(TraceOutput& output, RecordResult& result) {
    const std::string damage = replay_damage();
    try {
      if (damage.empty()) {
        result.path = output.commit();
      } else {
        result.path = output.salvage();
        result.late_failure = std::make_exception_ptr(
            InputError(fmt::format("{}\n  what came before is recorded in {}", damage,
                                   printable(output.kept_text(result.path)))));
      }
    } catch (const trace::NameTaken& taken) {
      result.path = taken.kept();
      result.late_failure = std::current_exception();
    }
    first_analyzer().save_waves(damage.empty());
  }

  // The bench reads ahead, so damage matters only if the run got that far. A stop can cut the
  // reading of a pipe short, which is no damage.
  std::string replay_damage() {
    for (const Rig::Card& card : rig_.cards()) {
      const sim::FileReplay* const replay = card.analyzer.replay();
      const bool ran_to_its_end = card.report.status.stop_reason == hw::StopReason::kExternal;
      if (replay != nullptr && ran_to_its_end && !is_stopped() && !replay->fault().empty())
        return replay->fault();
    }
    return "";
  }

  bool is_stopped() {
    observer_.poll();
    return controls_.stop.stop_requested() || controls_.abort_upload;
  }

  const RecordOptions& options_;
  Observer& observer_;
  Controls& controls_;
  Rig rig_;
};

}  // namespace

RecordResult record(const RecordOptions& options, Observer& observer, Controls& controls) {
  return Recording(options, observer, controls).run();
}

}  // namespace ibscope::capture
