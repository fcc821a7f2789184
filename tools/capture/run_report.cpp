#include "capture/run_report.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "analysis/front_end.hpp"
#include "analysis/trigger/keys.hpp"
#include "capture/devices.hpp"
#include "capture/record.hpp"
#include "front_end.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"

namespace ibscope::capture {
namespace {

constexpr std::size_t kMostTriggersListed = 20;

using analysis::Json;
using analysis::or_null;

std::vector<std::pair<std::string, std::uint32_t>> named_counters(
    const device::Status& status, const device::Settings& settings) {
  std::vector<std::pair<std::string, std::uint32_t>> counters;
  if (!settings.trigger) return counters;
  for (const std::size_t counter : settings.trigger->plain_counters()) {
    const std::uint32_t count = status.counters.at(counters.size());
    counters.emplace_back(settings.trigger->variables[counter].name, count);
  }
  return counters;
}

Json counters_json(const device::Status& status, const device::Settings& settings) {
  Json counters = Json::object();
  for (const auto& [name, count] : named_counters(status, settings)) counters[name] = count;
  return counters;
}

std::optional<std::uint32_t> furthest_state(const device::Status& status,
                                            const device::Settings& settings) {
  if (!settings.trigger || status.state_entries.empty()) return std::nullopt;
  return settings.trigger->furthest_state(status.state_entries);
}

Json furthest_state_json(const device::Status& status, const device::Settings& settings) {
  const auto state = furthest_state(status, settings);
  return state ? Json(settings.trigger->states[*state].name) : Json();
}

Json state_entries_json(const device::Status& status, const device::Settings& settings) {
  Json entries;
  for (std::size_t i = 0; settings.trigger && i < status.state_entries.size(); ++i)
    entries[settings.trigger->states[i].name] = status.state_entries[i];
  return entries;
}

Json directions_json(const device::Status& status) {
  Json directions = Json::array();
  for (const device::DirectionStatus& direction : status.directions) {
    directions.push_back(
        {{"packets", direction.data_packets},
         {"link_packets", direction.link_packets},
         {"bytes", direction.bytes},
         {"errors", direction.errors},
         {"link", protocol::front_end(status.protocol).describe_link(direction.link)}});
  }
  return directions;
}

std::string waiting_text(const device::Status& status, const device::Settings& settings) {
  if (status.triggers != 0) {
    if (settings.segments > 1)
      return fmt::format("{} of {} triggers, ", status.triggers, settings.segments);
    return status.triggers > 1 ? fmt::format("{} triggers, ", status.triggers) : "Triggered, ";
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

Json feed_json(const Analyzer& analyzer) {
  const std::optional<sim::Feed> feed = analyzer.feed();
  return feed ? Json(sim::kFeedNames[static_cast<std::size_t>(*feed)]) : Json();
}

// A later obstacle is further, and so is the same one on fewer lanes.
auto progress_of(const hw::LinkState& link) {
  return std::tuple(link.up, link.obstacle, -std::popcount(link.inverted));
}

}  // namespace

void Tally::add(const Record& record, std::uint64_t frame) {
  packets += record.kind == Kind::kDataPacket;
  link_packets += record.kind == Kind::kLinkPacket;
  lost += record.gap.packets;
  errors += record.errors != 0;
  unsuccessful_beats += analysis::is_unsuccessful_beat(record);
  link_was_up |= record.link_state.up;
  if (record.kind == Kind::kLinkState &&
      progress_of(record.link_state) > progress_of(best_links[record.dir]))
    best_links[record.dir] = record.link_state;
  if (record.trigger && triggers.size() < device::kMostSegments) {
    triggers.push_back({record.time_ns, record.is_packet()
                                            ? std::optional(frame != 0 ? frame : frames())
                                            : std::nullopt});
  }
}

Json RunReport::settings() const {
  const auto positive = [](std::uint64_t value) { return value != 0 ? Json(value) : Json(); };
  const auto known = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  const device::Info& info = analyzer_.device().info();
  const sim::Traffic& traffic = analyzer_.source().traffic;
  const bool simulated = is_simulated(options_.device);
  const auto timing = static_cast<std::size_t>(options_.setup.link.timing);

  // With --rearm, the user has asked for one window's buffer.
  const std::uint64_t shares = options_.rearms ? settings_.segments : 1;

  Json json{{"made_by", "ibscope " IBSCOPE_VERSION " record"},
            {"device", options_.device},
            {"protocol", protocol::front_end(info.protocol).name}};
  for (const sim::FrontEnd* const one : sim::front_ends()) {
    if (one->script_model.empty()) continue;
    const bool made_it = one == &traffic.front_end && traffic.feed;
    json[std::string(one->script_model)] = made_it ? Json(true) : Json();
  }
  json.update(
      {{"firmware", known(info.firmware_version)},
       {"busengine", known(info.busengine_version)},
       {"mode", name(settings_.mode)},
       {"buffer", settings_.buffer_bytes / shares},
       {"position", settings_.position},
       {"when", or_null(options_.when)},
       {"trigger",
        options_.trigger_file && settings_.trigger ? Json(settings_.trigger->text) : Json()},
       {"segments", settings_.segments > shares ? Json(settings_.segments) : Json()},
       {"drop", or_null(options_.drop)},
       {"count", positive(settings_.packet_limit)},
       {"duration_ns", positive(settings_.duration_ns)},
       {"upload", positive(settings_.upload_bytes / shares)},
       {"codes", settings_.codes},
       {"timing", simulated ? Json(sim::kTimingNames[timing]) : Json()},
       {"seed", simulated ? Json(options_.setup.bench.seed) : Json()}});
  if (options_.rearms) json["rearm"] = true;
  if (analyzer_.feed() == sim::Feed::kPackets) json["feed"] = feed_json(analyzer_);
  for (const auto& [option, text] : options_.given) {
    if (option == "polarity" || option == "lane-order") json[option] = text;
  }
  analyzer_.source().add_to_settings(json);
  return json;
}

Json RunReport::summary() const {
  Json triggers = Json::array();
  for (const auto& [time_ns, frame] : tally.triggers)
    triggers.push_back({{"time_ns", time_ns}, {"packet", or_null(frame)}});
  Json json{
      {"packets", tally.packets},
      {"link_packets", tally.link_packets},
      {"dropped", status.dropped},
      {"lost", tally.lost},
      {"overwritten", overwritten()},
      {"left_out_bytes", status.left_out_bytes},
      {"errors", tally.errors},
      {"triggered", status.trigger_time_ns.has_value()},
      {"trigger_time_ns", or_null(status.trigger_time_ns)},
      {"trigger_packet", tally.triggers.empty() ? Json() : or_null(tally.triggers.front().frame)},
      {"triggers", triggers},
      {"trigger_key", analysis::key_json(status.trigger_key)},
      {"keys_lost", status.keys_lost},
      {"disarmed", status.was_disarmed},
      {"furthest_state", furthest_state_json(status, settings_)},
      {"state_entries", state_entries_json(status, settings_)},
      {"counters", counters_json(status, settings_)},
      {"start_time_ns", status.start_time_ns},
      {"stop_reason", name(status.stop_reason)},
      {"timer_running", status.timeout_due_ns.has_value()},
      {"inputs_to_come", inputs_to_come().size()},
      {"feed", feed_json(analyzer_)},
      {"seen", directions_json(status)}};
  // A bus has no lanes, whose state could be given.
  if (const sim::FrontEnd& front_end = analyzer_.source().traffic.front_end;
      !protocol::front_end(front_end.protocol).has_line_code()) {
    for (Json& direction : json["seen"]) direction["link"] = front_end.tapped;
  }
  analyzer_.source().add_to_summary(json, status);
  return json;
}

std::string RunReport::text(const std::string& path) const {
  std::string lines = fmt::format("{}: {} packets, {} link packets, {} with errors; {}\n",
                                  printable(path), tally.packets, tally.link_packets, tally.errors,
                                  stop_text(status.stop_reason, is_simulated(options_.device)));
  lines += fmt::format("{} dropped, {} lost, {} overwritten\n", status.dropped, tally.lost,
                       overwritten());
  if (tally.unsuccessful_beats != 0)
    lines += fmt::format("Beats with a status other than 0, or bad data: {}\n",
                         tally.unsuccessful_beats);
  std::optional<trigger::NamedKey> key = status.trigger_key;
  const std::size_t listed = std::min(tally.triggers.size(), kMostTriggersListed);
  for (const auto& [time_ns, frame] : std::span(tally.triggers).first(listed)) {
    lines += fmt::format("Triggered {} after arming", format_time(time_ns - status.start_time_ns));
    if (frame) lines += fmt::format(", on frame {}", *frame);
    if (key) lines += ", by " + key->text();
    lines += '\n';
    key.reset();
  }
  if (listed < tally.triggers.size())
    lines += fmt::format("Triggered {} more time(s)\n", status.triggers - listed);
  if (const auto state = furthest_state(status, settings_);
      state && missed_trigger() && settings_.trigger->states.size() > 1) {
    lines += fmt::format("The furthest state was {}, entered {} time(s)\n",
                         in_quotes(settings_.trigger->states[*state].name),
                         status.state_entries[*state]);
  }
  if (status.keys_lost != 0) lines += fmt::format("Keys lost: {}\n", status.keys_lost);
  for (const auto& [name, count] : named_counters(status, settings_))
    lines += fmt::format("Counter {}: {}\n", name, count);
  if (const std::optional<sim::Feed> feed = analyzer_.feed()) {
    constexpr std::array kFed{"lane bits", "whole packets, past its receivers", "a MAC's stream"};
    static_assert(kFed.size() == sim::kFeedNames.size());
    lines += fmt::format("The RTL was fed {}\n", kFed[static_cast<std::size_t>(*feed)]);
  }
  return lines;
}

std::vector<std::string> RunReport::notices() const {
  std::vector<std::string> lines;
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    const hw::LinkState& link = tally.best_links[dir];
    if (link.up || link.obstacle == hw::Obstacle::kNone || status.directions[dir].data_packets != 0)
      continue;
    const protocol::FrontEnd& front_end = protocol::front_end(status.protocol);
    lines.push_back(
        fmt::format("direction {} got no lock, and stayed {}", dir, front_end.describe_link(link)));
    if (const std::string_view cause = front_end.likely_cause(link); !cause.empty())
      lines.back().append(". ").append(cause);
  }
  if (lines.empty() && !tally.link_was_up && status.recorded + status.dropped + status.lost == 0 &&
      analyzer_.may_lack_lock())
    lines.emplace_back(
        "neither direction locked: the lanes show no training sequence or skip set. A lane file of "
        "another link needs --protocol");
  if (status.left_out_bytes != 0) {
    lines.push_back(
        fmt::format("{} of the buffer were not uploaded; those packets count as overwritten",
                    format_size(status.left_out_bytes)));
  }
  if (tally.lost != 0)
    lines.push_back(fmt::format("{} packets were lost; gap records say where", tally.lost));
  if (status.keys_lost != 0)
    lines.push_back(analysis::lost_keys_text(status.keys_lost, status.was_disarmed));

  const bool idling_would_help = is_simulated(options_.device) && !options_.idles_at_end &&
                                 status.stop_reason == hw::StopReason::kExternal;
  const char* const advice = idling_would_help ? "; '--at-end idle' waits for that" : "";
  if (const auto due_ns = status.timeout_due_ns) {
    lines.push_back(fmt::format("the run ended with a timer running, {} before its time-out{}",
                                format_time(*due_ns - std::min(*due_ns, status.elapsed_ns)),
                                advice));
  }
  if (const sim::PinChanges inputs = inputs_to_come(); !inputs.empty()) {
    lines.push_back(fmt::format(
        "the run ended with {} of the changes of --inputs and --press-at still to come, the first "
        "in {}{}",
        inputs.size(), format_time(inputs.front().time_ns - status.elapsed_ns), advice));
  }
  return lines;
}

bool RunReport::missed_trigger() const {
  return !status.trigger_time_ns && (device::Window(settings_).overwrites ||
                                     (settings_.trigger && settings_.trigger->can_fire()));
}

std::string RunReport::salvage_text(const std::string& path) const {
  const std::uint64_t packets = tally.packets + tally.link_packets;
  if (packets == 0) return fmt::format("no packet had arrived, so {} has none", printable(path));
  return fmt::format("what came before is in {}: {} packets", printable(path), packets);
}

// What the engine recorded or lost, and the trace does not tell of.
std::uint64_t RunReport::overwritten() const {
  return status.recorded + status.lost - tally.packets - tally.link_packets - tally.lost;
}

sim::PinChanges RunReport::inputs_to_come() const {
  sim::PinChanges pins = sim::in_order(options_.setup.bench.pins);
  std::erase_if(pins,
                [this](const sim::PinChange& pin) { return pin.time_ns <= status.elapsed_ns; });
  return pins;
}

double Progress::buffer_fill() const {
  const std::uint64_t taken = settings.mode == hw::Mode::kStream ? status.uploaded_bytes : 0;
  const std::uint64_t held = status.written_bytes - std::min(taken, status.written_bytes);
  return std::min(1.0, static_cast<double>(held) / static_cast<double>(settings.buffer_bytes));
}

Json Progress::json() const {
  const device::Window window(settings);
  const bool has_state =
      settings.trigger && status.sequencer_state < settings.trigger->states.size();
  return {{"state", name(status.state)},
          {"mode", name(settings.mode)},
          {"elapsed_ns", status.elapsed_ns},
          {"triggers", status.triggers},
          {"sequencer_state",
           has_state ? Json(settings.trigger->states[status.sequencer_state].name) : Json()},
          {"furthest_state", furthest_state_json(status, settings)},
          {"state_entries", state_entries_json(status, settings)},
          {"keys_lost", status.keys_lost},
          {"counters", counters_json(status, settings)},
          {"recorded", status.recorded},
          {"dropped", status.dropped},
          {"lost", status.lost},
          {"written_bytes", status.written_bytes},
          {"window_bytes", window.size},
          {"before_trigger_bytes", window.before_trigger},
          {"uploaded_bytes", status.uploaded_bytes},
          {"upload_bytes", status.upload_bytes},
          {"buffer_fill", buffer_fill()},
          {"packets_per_second", packets_per_second},
          {"bits_per_second", bits_per_second},
          {"share_replayed", or_null(share_replayed)},
          {"seen", directions_json(status)}};
}

std::string Progress::text() const {
  if (status.state == hw::RunState::kIdle && status.uploaded_bytes < status.upload_bytes) {
    return fmt::format("Uploading: {} of {}; Ctrl-C saves the part that has arrived",
                       format_size(status.uploaded_bytes), format_size(status.upload_bytes));
  }
  return fmt::format(
      "{}{}{}: {} packets, {} dropped, {} lost, {} errors, {}; {:.3g} Gb/s, buffer {:.0f}%",
      waiting_text(status, settings),
      share_replayed ? fmt::format("{:.0f}% replayed, ", 100 * *share_replayed) : "",
      format_time(status.elapsed_ns), status.recorded, status.dropped, status.lost,
      status.directions[0].errors + status.directions[1].errors, format_size(status.written_bytes),
      bits_per_second / 1e9, 100 * buffer_fill());
}

}  // namespace ibscope::capture
