#include "front_end.hpp"

#include <fmt/format.h>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

std::string_view title_of(const FrontEnd& one) { return protocol::front_end(one.protocol).title; }

// Only packets say what their protocol is. Another file goes to a front end that takes its format.
const FrontEnd& front_end_for(const FileReplay& replay, const FrontEnd& preferred) {
  if (replay.format() == FileReplay::Format::kPackets)
    return front_end(replay.protocol().value_or(front_ends().front()->protocol));
  if (preferred.other_format == replay.format()) return preferred;
  for (const FrontEnd* const one : front_ends()) {
    if (one->other_format == replay.format()) return *one;
  }
  throw InputError(printable(replay.path()) + ": no front end replays such a file");
}

}  // namespace

const FrontEnd& front_end(hw::Protocol protocol) {
  for (const FrontEnd* const one : front_ends()) {
    if (one->protocol == protocol) return *one;
  }
  throw InputError(
      fmt::format("there is no simulation of {}", protocol::front_end(protocol).title));
}

std::unique_ptr<TrafficSource> open_source(const Setup& setup, const SourceOptions& options) {
  const SignalNames& names = setup.signals;
  if (names.probe.empty() && !(names.prefix + names.clock).empty())
    throw InputError("--prefix and --probe-clock are for --probe");
  if (!names.probe.empty() &&
      options.protocol.value_or(hw::Protocol::kProbe) != hw::Protocol::kProbe)
    throw InputError("give --probe or --protocol, not both");
  const std::optional<hw::Protocol> wanted =
      names.probe.empty() ? options.protocol : hw::Protocol::kProbe;
  const FrontEnd& asked = wanted ? front_end(*wanted) : *front_ends().front();
  if (setup.replay.empty()) {
    if (!options.connect)
      return asked.make_source({.front_end = asked, .setup = setup, .is_dark = options.is_dark});
    if (!asked.takes_scripts)
      throw InputError(fmt::format("a script cannot send {} traffic", title_of(asked)));
    return asked.make_source(
        {.front_end = asked, .setup = setup, .feed = options.connect(asked.protocol)});
  }
  if (options.connect) throw InputError("give --replay or --script, not both");
  auto replay = std::make_unique<FileReplay>(setup.replay, wanted);
  const FrontEnd& found = front_end_for(*replay, asked);
  if (wanted && &found != &asked) {
    throw InputError(printable(setup.replay) + ": " +
                     fmt::format(fmt::runtime(asked.wrong_file), title_of(asked), title_of(found)));
  }
  if (!names.empty() && replay->format() != FileReplay::Format::kWaveform)
    throw InputError("--probe, --signals and --scope are for the replay of a VCD or FST file");
  return found.make_source({found, setup, std::move(replay)});
}

}  // namespace ibscope::sim
