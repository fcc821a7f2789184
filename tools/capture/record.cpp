#include "capture/record.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include "analysis/omissions.hpp"
#include "capture/analyzer.hpp"
#include "capture/devices.hpp"
#include "capture/run_report.hpp"
#include "capture/transfer.hpp"
#include "capture/trigger_problems.hpp"
#include "ibscope/trace/writer.hpp"

namespace ibscope::capture {
namespace {

// One call of record().
class Recording {
 public:
  Recording(const RecordOptions& options, Observer& observer, Controls& controls)
      : options_(options),
        observer_(observer),
        controls_(controls),
        analyzer_(options, std::bind_front(settings_of, std::cref(options))),
        settings_(analyzer_.settings()),
        device_(analyzer_.device()),
        report_(options, settings_, analyzer_) {}

  RecordResult run() {
    configure();
    trace::OutputFile file(options_.output);
    trace::Writer writer(file, head(), device_.info().link_type());
    writer.keep_on_failure();
    file.pass_on_to_reader();
    take_records(file, writer);

    RecordResult result{.status = report_.status};
    const std::string model = is_stopped() ? "" : analyzer_.source().take_model_report();
    if (!model.empty()) writer.write_model(model);
    result.summary = report_.summary();
    writer.write_summary(analysis::dump(result.summary));
    save(file, result);

    result.text = report_.text(result.path);
    result.notices = analyzer_.source().notices();
    if (result.late_failure) return result;
    std::ranges::move(report_.notices(), std::back_inserter(result.notices));
    result.missed_trigger = report_.missed_trigger();
    return result;
  }

 private:
  void configure() {
    observer_.opened(analyzer_.uploads(), device::Window(settings_).overwrites);
    device_.configure(settings_);
    if (!settings_.trigger) return;
    for (const std::string& problem : problems_of(*settings_.trigger)) observer_.notice(problem);
  }

  // What the trace says at its start.
  [[nodiscard]] trace::Metadata head() const {
    trace::Metadata metadata{.settings = analysis::dump(report_.settings()),
                             .description = device_.info().description};
    metadata.omitted = analysis::omitted_in(metadata) | analyzer_.omitted_by_source();
    return metadata;
  }

  // If the device fails, it keeps what has arrived, and throws.
  void take_records(trace::OutputFile& file, trace::Writer& writer) {
    device_.arm();
    observer_.armed();
    std::string failure =
        Transfer(analyzer_, settings_, observer_, controls_).run(file, writer, report_.tally);
    writer.declare(analyzer_.omitted_by_source());
    try {
      if (failure.empty()) report_.status = device_.status();
    } catch (const IoError& error) {
      failure = error.what();
    }
    if (failure.empty()) return;
    const std::string path = file.salvage();
    analyzer_.save_waves(false);
    throw IoError(fmt::format("{}; {}", failure, report_.salvage_text(path)));
  }

  // Gives the trace and the waves their names. After a damaged replay, they replace no file.
  void save(trace::OutputFile& file, RecordResult& result) {
    const std::string damage = replay_damage();
    try {
      if (damage.empty()) {
        file.commit();
        result.path = options_.output;
      } else {
        result.path = file.salvage();
        result.late_failure = std::make_exception_ptr(InputError(fmt::format(
            "{}\n  what came before is recorded in {}", damage, printable(result.path))));
      }
    } catch (const trace::NameTaken& taken) {
      result.path = taken.kept();
      result.late_failure = std::current_exception();
    }
    analyzer_.save_waves(damage.empty());
  }

  // The bench reads ahead, so damage matters only if the run got that far. A stop can cut the
  // reading of a pipe short, which is no damage.
  std::string replay_damage() {
    const bool ran_to_its_end = report_.status.stop_reason == hw::StopReason::kExternal;
    return analyzer_.replay() != nullptr && ran_to_its_end && !is_stopped()
               ? analyzer_.replay()->fault()
               : "";
  }

  bool is_stopped() {
    observer_.poll();
    return controls_.stop.stop_requested() || controls_.abort_upload;
  }

  const RecordOptions& options_;
  Observer& observer_;
  Controls& controls_;
  const Analyzer analyzer_;
  const device::Settings& settings_;
  device::Device& device_;
  RunReport report_;
};

}  // namespace

RecordResult record(const RecordOptions& options, Observer& observer, Controls& controls) {
  return Recording(options, observer, controls).run();
}

}  // namespace ibscope::capture
