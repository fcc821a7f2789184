#include "capture/record_options.hpp"

#include <filesystem>
#include <vector>

#include "capture/devices.hpp"
#include "capture/setup_options.hpp"
#include "ibscope/device/simulator.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"

namespace ibscope::capture {
namespace {

void add_device_options(Options& list, RecordOptions& options) {
  std::vector<std::string_view> names;
  for (const protocol::FrontEnd* const one : protocol::front_ends()) names.push_back(one->name);
  list.repeated(
          "device", "DEVICE",
          "sim, the Verilated RTL (default); model, which is fast; usb[:SERIAL]; /dev/ibscopeN; "
          "/dev/uioN; or map:FILE. Repeat it for several",
          [&options](const auto& text) {
            options.devices.push_back(text);
            options.device = options.devices.front();
          })
      .option("protocol", "NAME",
              fmt::format("{} (default: that of the replay or device)", fmt::join(names, " or ")),
              [&options](const auto& text) {
                options.protocol = protocol::front_end_named(text).protocol;
              });
}

void add_recording_options(Options& list, RecordOptions& options) {
  device::Settings& settings = options.settings;
  list.heading("Recording")
      .option("when", "SEQUENCE",
              "Trigger on it, as in 'A then 3 times B within 10us restart on X'",
              [&options](const auto& text) { options.when = text; })
      .option("trigger", "FILE", "Run a trigger file",
              [&options](const auto& text) { options.trigger_file = text; })
      .option("drop", "EXPR", "Leave out what matches",
              [&options](const auto& text) { options.drop = text; })
      .option("mode", "MODE",
              "stream, snapshot, manual or event (default: event with a trigger, else stream)",
              [&options](const auto& text) {
                options.mode = static_cast<hw::Mode>(parse_choice(text, hw::kModeNames));
              })
      .option("buffer", "SIZE", "Room for records (default 16MiB)",
              [&settings](const auto& text) { settings.buffer_bytes = parse_size(text); })
      .option("position", "SHARE", "The share of the buffer before the trigger (default 50%)",
              [&settings](const auto& text) { settings.position = parse_share(text); })
      .option("segments", "N", "Split the buffer, and record a window around each of N triggers",
              [&settings](const auto& text) {
                settings.segments =
                    static_cast<std::uint32_t>(parse_between(text, 1, device::kMostSegments));
              })
      .option("upload", "SIZE", "Save only so much of the buffer: around the trigger, or its start",
              [&settings](const auto& text) {
                settings.upload_bytes = parse_size(text);
                if (settings.upload_bytes == 0) throw InputError("the size must be above 0");
              })
      .option("count", "N", "Stop after recording so many packets",
              [&settings](const auto& text) {
                settings.packet_limit = parse_between(text, 1, UINT64_MAX);
              })
      .option("duration", "TIME", "Stop after so much link time",
              [&settings](const auto& text) {
                settings.duration_ns = parse_time_ns(text);
                if (settings.duration_ns == 0) throw InputError("the duration must be above 0");
              })
      .flag("codes", "Record each packet's raw 10-bit codes too", settings.codes)
      .add(receiver_options(settings));
}

// "5m" could mean minutes or mebibytes, so it is neither.
void parse_rotation(const std::string& given, Rotation& rotation) {
  constexpr std::uint64_t kSmallestPart = 4096;
  const std::string text = lower_case(trim(given));
  const bool is_time = text.ends_with('s') || text.ends_with("min") || text.ends_with('h');
  if (!is_time && !text.ends_with('b') &&
      trim(given).find_first_of("KMG") == std::string_view::npos)
    throw InputError("give a size or a time with its unit, such as 100MiB or 10min");
  rotation.time_ns = is_time ? parse_time_ns(text) : 0;
  rotation.bytes = is_time ? 0 : parse_size(text);
  if (rotation.time_ns == 0 && rotation.bytes < kSmallestPart)
    throw InputError("a part takes at least 4KiB, or a time above 0");
}

void add_long_capture_options(Options& list, RecordOptions& options) {
  list.heading("Long captures")
      .option("rotate", "SIZE|TIME", "Go on in a new, numbered file after so much",
              [&options](const auto& text) { parse_rotation(text, options.rotation); })
      .flag("rearm", "Arm again after each trigger's window, and give each a numbered file",
            options.rearms)
      .option("windows", "N", "Stop after so many of them",
              [&options](const auto& text) {
                options.most_windows = parse_between(text, 1, UINT64_MAX);
              })
      .option("files", "N", "Keep only the newest N of those files",
              [&options](const auto& text) {
                options.rotation.most_files = parse_between(text, 2, 1'000'000);
              })
      .flag("trigger-all", "Let the first card that triggers trigger the others",
            options.shares_triggers)
      .option("metrics", "FILE", "Keep the run's counts there, as Prometheus text",
              store(options.metrics));
}

Options simulation_options(RecordOptions& options) {
  return setup_options(options.setup)
      .heading("Simulated link")
      .option("script", "FILE.lua", "In place of --replay: what a script of 'ibscope shell' sends",
              store(options.script))
      .option("feed", "WHAT",
              "lanes (default), or packets straight to the engine's RTL, which is faster",
              [&options](const auto& text) {
                const bool is_packets = parse_either(text, "lanes", "packets");
                options.setup.feed = is_packets ? sim::Feed::kPackets : sim::Feed::kLanes;
              })
      .option("at-end", "WHAT",
              "stop when the replay ends (default), or idle until timers and inputs have acted",
              [&options](const auto& text) {
                options.idles_at_end = parse_either(text, "stop", "idle");
              })
      .noting(options.simulation_flag);
}

// A simulated link starts anew at each arming, so there the windows are segments of one run.
void make_room_for_windows(const RecordOptions& options, device::Settings& settings) {
  if (!device::Window(settings).overwrites)
    throw BadOption("rearm", "it needs a trigger in event mode, or manual mode");
  if (settings.segments > 1) throw BadOption("rearm", "it does not go with --segments");
  if (!is_simulated(options.device)) return;
  settings.segments = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      {options.most_windows != 0 ? options.most_windows : UINT64_MAX, device::kMostSegments,
       device::kLargestBuffer / settings.buffer_bytes}));
  settings.upload_bytes =
      std::min(settings.upload_bytes, settings.buffer_bytes) * settings.segments;
  settings.buffer_bytes *= settings.segments;
}

}  // namespace

Options record_options(RecordOptions& options) {
  Options list;
  add_device_options(list, options);
  add_recording_options(list, options);
  add_long_capture_options(list, options);
  return list.add(simulation_options(options)).listing(options.given);
}

void RecordOptions::set(std::string_view name, const std::string& text) {
  record_options(*this).set(name, text);
}

// A comma starts an option only before NAME=, so that a file's name or a list of lanes may have
// one.
RecordOptions options_for_device(RecordOptions options, const std::string& name) {
  options.device = name;
  const std::size_t colon = name.find(':');
  if (!device::is_simulator_name(name) || colon == std::string::npos) return options;
  options.device = name.substr(0, colon);
  const Options known = simulation_options(options);
  std::string rest = name.substr(colon + 1);
  try {
    for (std::size_t comma = rest.size();
         comma != 0 && (comma = rest.rfind(',', comma - 1)) != std::string::npos;) {
      const std::size_t equals = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", comma + 1);
      if (equals == std::string::npos || rest[equals] != '=') continue;
      const std::string option = rest.substr(comma + 1, equals - comma - 1);
      if (option == "script" || option == "waves" || option == "replay")
        throw BadOption(option, "a device's name cannot have it");
      option == "protocol" ? options.set(option, rest.substr(equals + 1))
                           : known.set(option, rest.substr(equals + 1));
      rest.resize(comma);
    }
  } catch (const BadOption& error) {
    throw InputError(fmt::format("{}: {}", printable(name), error.what()));
  }
  if (!rest.empty()) options.setup.replay = rest;
  return options;
}

device::Settings settings_of(const RecordOptions& options,
                             const protocol::Description* description) {
  device::Settings settings = options.settings;
  if (options.when && options.trigger_file) throw InputError("give --when or --trigger, not both");
  if (std::error_code ignored; options.when && options.when->find('.') != std::string::npos &&
                               std::filesystem::is_regular_file(*options.when, ignored)) {
    throw InputError(fmt::format("--when: {} is a file; use --trigger", in_quotes(*options.when)));
  }
  if (options.when)
    settings.trigger = trigger::Program::parse(*options.when, "--when", description);
  if (options.trigger_file)
    settings.trigger = trigger::Program::load(*options.trigger_file, description);
  if (settings.trigger) settings.trigger->shows_fields = !options.setup.bench.waves.empty();
  if (options.drop)
    settings.drop = trigger::Expression::parse(*options.drop, "--drop", description);
  settings.mode = options.mode.value_or(device::usual_mode(settings));
  device::validate(settings);
  if (options.rearms) make_room_for_windows(options, settings);
  if (!options.rearms && options.most_windows != 0) throw BadOption("windows", "it is for --rearm");
  return settings;
}

// Timers may start each other for ever. All the time-outs' lengths together are enough for each
// to act once, and the margin covers an input's way to the timer that it starts.
sim::BenchOptions board_of(const RecordOptions& options, const device::Settings& settings) {
  constexpr std::uint64_t kMarginNs = 1000;
  sim::BenchOptions board = options.setup.bench;
  if (!options.idles_at_end) return board;
  std::uint64_t& wait_ns = board.timer_wait_ns.emplace(kMarginNs);
  const trigger::Program program = device::program_of(settings);
  for (const trigger::State& state : program.states) {
    for (const trigger::Timeout& timeout : state.timeouts) wait_ns += timeout.time_ns;
  }
  return board;
}

}  // namespace ibscope::capture
