#include "run_report.hpp"

#include "analysis/ualink/upli_outcome.hpp"
#include "analyzer.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

// What the engine recorded or lost, and the trace does not tell of.
std::uint64_t overwritten(const Tally& tally, const device::Status& status) {
  return status.recorded + status.lost - tally.packets - tally.link_packets - tally.lost;
}

std::vector<std::pair<std::string, std::uint32_t>> named_counters(
    const device::Status& status, const device::Settings& settings) {
  std::vector<std::pair<std::string, std::uint32_t>> counters;
  for (std::size_t i = 0; settings.trigger && i < settings.trigger->counters.size(); ++i) {
    counters.emplace_back(settings.trigger->counters[i], status.counters.at(i));
  }
  return counters;
}

Json counters_json(const device::Status& status, const device::Settings& settings) {
  Json counters = Json::object();
  for (const auto& [name, count] : named_counters(status, settings)) counters[name] = count;
  return counters;
}

Json directions_json(const device::Status& status) {
  Json directions = Json::array();
  for (const device::DirectionStatus& direction : status.directions) {
    directions.push_back({{"packets", direction.data_packets},
                          {"link_packets", direction.link_packets},
                          {"bytes", direction.bytes},
                          {"errors", direction.errors},
                          {"link", describe(direction.link)}});
  }
  return directions;
}

std::string waiting_text(const device::Status& status, const device::Settings& settings) {
  if (status.triggers != 0) {
    return settings.segments > 1
               ? fmt::format("{} of {} triggers, ", status.triggers, settings.segments)
               : "Triggered, ";
  }
  if (!device::Window(settings).overwrites) return {};
  if (!settings.trigger || settings.trigger->states.size() == 1 ||
      status.sequencer_state >= settings.trigger->states.size())
    return "Waiting, ";
  return fmt::format("Waiting in {}, ", settings.trigger->states[status.sequencer_state].name);
}

std::string_view stop_text(hw::StopReason reason, bool simulated) {
  switch (reason) {
    case hw::StopReason::kCommand:
      return "stopped on request";
    case hw::StopReason::kExternal:
      return simulated ? "the replay ended" : "stopped by the stop input";
    case hw::StopReason::kBufferFull:
      return "the buffer is full";
    case hw::StopReason::kCount:
      return "the count was reached";
    case hw::StopReason::kDuration:
      return "the duration was reached";
    default:
      return "the device failed";
  }
}

}  // namespace

void Tally::add(const Record& record) {
  packets += record.kind == Kind::kDataPacket;
  link_packets += record.kind == Kind::kLinkPacket;
  lost += record.gap.packets;
  errors += record.errors != 0;
  unsuccessful_beats += analysis::is_unsuccessful_beat(record);
  link_was_up |= record.link_state.up;
  if (record.trigger) {
    triggers.push_back({record.time_ns,
                        record.is_packet() ? std::optional(packets + link_packets) : std::nullopt});
  }
}

Unfinished::Unfinished(const device::Status& status, const sim::PinChanges& pins) {
  if (const auto due_ns = status.timeout_due_ns)
    timeout_in_ns = *due_ns - std::min(*due_ns, status.elapsed_ns);
  for (const sim::PinChange& pin : sim::in_order(pins)) {
    if (pin.time_ns > status.elapsed_ns && inputs++ == 0)
      first_input_in_ns = pin.time_ns - status.elapsed_ns;
  }
}

std::vector<std::string> notices_of(const Unfinished& unfinished, bool idling_would_help) {
  const char* const advice = idling_would_help ? "; '--at-end idle' waits for that" : "";
  std::vector<std::string> notices;
  if (unfinished.timeout_in_ns) {
    notices.push_back(fmt::format("the run ended with a timer running, {} before its time-out{}",
                                  format_time(*unfinished.timeout_in_ns), advice));
  }
  if (unfinished.inputs != 0) {
    notices.push_back(fmt::format(
        "the run ended with {} of the changes of --inputs and --press-at still to come, the first "
        "in {}{}",
        unfinished.inputs, format_time(unfinished.first_input_in_ns), advice));
  }
  return notices;
}

std::string settings_json(const RecordOptions& options, const device::Settings& settings,
                          const device::Info& info) {
  const auto positive = [](std::uint64_t value) { return value != 0 ? Json(value) : Json(); };
  const auto known = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const bool simulated = is_simulated(options.device);
  return dump(Json{
      {"made_by", "ibscope " IBSCOPE_VERSION " record"},
      {"device", options.device},
      {"protocol", name(info.protocol)},
      {"pod",
       info.protocol == hw::Protocol::kUalink && (options.from_shell || !options.script.empty())
           ? Json(true)
           : Json()},
      {"firmware", known(info.firmware_version)},
      {"busengine", known(info.busengine_version)},
      {"mode", name(settings.mode)},
      {"buffer", settings.buffer_bytes},
      {"position", settings.position},
      {"when", or_null(options.when)},
      {"trigger", options.trigger_file && settings.trigger ? Json(settings.trigger->text) : Json()},
      {"segments", settings.segments > 1 ? Json(settings.segments) : Json()},
      {"drop", or_null(options.drop)},
      {"count", positive(settings.packet_limit)},
      {"duration_ns", positive(settings.duration_ns)},
      {"upload", positive(settings.upload_bytes)},
      {"codes", settings.codes},
      {"timing", simulated
                     ? Json(sim::kTimingNames[static_cast<std::size_t>(options.setup.link.timing)])
                     : Json()},
      {"seed", simulated ? Json(options.setup.bench.seed) : Json()}});
}

std::string summary_json(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const Unfinished& unfinished,
                         const std::optional<sim::TapFacts>& tap) {
  Json triggers = Json::array();
  for (const auto& [time_ns, frame] : tally.triggers)
    triggers.push_back({{"time_ns", time_ns}, {"packet", or_null(frame)}});
  Json summary{
      {"packets", tally.packets},
      {"link_packets", tally.link_packets},
      {"dropped", status.dropped},
      {"lost", tally.lost},
      {"overwritten", overwritten(tally, status)},
      {"left_out_bytes", status.left_out_bytes},
      {"errors", tally.errors},
      {"triggered", status.trigger_time_ns.has_value()},
      {"trigger_time_ns", or_null(status.trigger_time_ns)},
      {"trigger_packet", tally.triggers.empty() ? Json() : or_null(tally.triggers.front().frame)},
      {"triggers", triggers},
      {"counters", counters_json(status, settings)},
      {"start_time_ns", status.start_time_ns},
      {"stop_reason", name(status.stop_reason)},
      {"timer_running", unfinished.timeout_in_ns.has_value()},
      {"inputs_to_come", unfinished.inputs},
      {"seen", directions_json(status)}};
  if (!tap) return dump(summary);
  for (Json& direction : summary["seen"]) direction["link"] = "UPLI";
  summary.update({{"end_time_ns", or_null(status.stop_time_ns)},
                  {"from_reset", tap->from_reset},
                  {"absent_channels", tap->absent_channels}});
  return dump(summary);
}

std::string summary_text(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const std::string& path,
                         bool simulated) {
  std::string text = fmt::format("{}: {} packets, {} link packets, {} with errors; {}\n",
                                 printable(path), tally.packets, tally.link_packets, tally.errors,
                                 stop_text(status.stop_reason, simulated));
  text += fmt::format("{} dropped, {} lost, {} overwritten\n", status.dropped, tally.lost,
                      overwritten(tally, status));
  if (tally.unsuccessful_beats != 0)
    text += fmt::format("Beats with a status other than 0, or bad data: {}\n",
                        tally.unsuccessful_beats);
  for (const auto& [time_ns, frame] : tally.triggers) {
    text += fmt::format("Triggered {} after arming", format_time(time_ns - status.start_time_ns));
    text += frame ? fmt::format(", on frame {}\n", *frame) : "\n";
  }
  for (const auto& [name, count] : named_counters(status, settings))
    text += fmt::format("Counter {}: {}\n", name, count);
  return text;
}

std::string salvage_text(const Tally& tally, const std::string& path) {
  const std::uint64_t packets = tally.packets + tally.link_packets;
  if (packets == 0) return fmt::format("no packet had arrived, so {} has none", printable(path));
  return fmt::format("what came before is in {}: {} packets", printable(path), packets);
}

std::string progress_json(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed) {
  const device::Window window(settings);
  const bool has_state =
      settings.trigger && status.sequencer_state < settings.trigger->states.size();
  return dump({{"state", name(status.state)},
               {"mode", name(settings.mode)},
               {"elapsed_ns", status.elapsed_ns},
               {"triggers", status.triggers},
               {"sequencer_state",
                has_state ? Json(settings.trigger->states[status.sequencer_state].name) : Json()},
               {"counters", counters_json(status, settings)},
               {"recorded", status.recorded},
               {"dropped", status.dropped},
               {"lost", status.lost},
               {"written_bytes", status.written_bytes},
               {"window_bytes", window.size},
               {"before_trigger_bytes", window.before_trigger},
               {"uploaded_bytes", status.uploaded_bytes},
               {"upload_bytes", status.upload_bytes},
               {"share_replayed", or_null(share_replayed)},
               {"seen", directions_json(status)}});
}

std::string progress_text(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed) {
  if (status.state == hw::RunState::kIdle && status.uploaded_bytes < status.upload_bytes) {
    return fmt::format("Uploading: {} of {}; Ctrl-C saves the part that has arrived",
                       format_size(status.uploaded_bytes), format_size(status.upload_bytes));
  }
  return fmt::format(
      "{}{}{}: {} packets, {} dropped, {} lost, {} errors, {}", waiting_text(status, settings),
      share_replayed ? fmt::format("{:.0f}% replayed, ", 100 * *share_replayed) : "",
      format_time(status.elapsed_ns), status.recorded, status.dropped, status.lost,
      status.directions[0].errors + status.directions[1].errors, format_size(status.written_bytes));
}

}  // namespace ibscope::cli
