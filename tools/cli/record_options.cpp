#include "record_options.hpp"

#include <filesystem>

#include "ibscope/units.hpp"
#include "link_flags.hpp"
#include "setup_flags.hpp"

namespace ibscope::cli {
namespace {

void add_recording_flags(Command& command, RecordOptions& options) {
  device::Settings& settings = options.settings;
  command.group("Recording")
      .option("--when", "SEQUENCE",
              "Trigger on it, as in 'A then 3 times B within 10us restart on X'",
              [&options](const auto& text) { options.when = text; })
      .option("--trigger", "FILE", "Run a trigger file",
              [&options](const auto& text) { options.trigger_file = text; })
      .option("--drop", "EXPR", "Leave out what matches",
              [&options](const auto& text) { options.drop = text; })
      .option("--mode", "MODE",
              "stream, snapshot, manual or event (default: event with a trigger, else stream)",
              [&options](const auto& text) {
                options.mode = static_cast<hw::Mode>(parse_choice(text, hw::kModeNames));
              })
      .option("--buffer", "SIZE", "Room for records (default 16MiB)",
              [&settings](const auto& text) { settings.buffer_bytes = parse_size(text); })
      .option("--position", "SHARE", "The share of the buffer before the trigger (default 50%)",
              [&settings](const auto& text) { settings.position = parse_share(text); })
      .option("--segments", "N", "Split the buffer, and record a window around each of N triggers",
              [&settings](const auto& text) {
                settings.segments =
                    static_cast<std::uint32_t>(parse_between(text, 1, device::kMostSegments));
              })
      .option("--upload", "SIZE",
              "Save only so much of the buffer: around the trigger, or its start",
              [&settings](const auto& text) {
                settings.upload_bytes = parse_size(text);
                if (settings.upload_bytes == 0) throw InputError("the size must be above 0");
              })
      .option("--count", "N", "Stop after recording so many packets",
              [&settings](const auto& text) {
                settings.packet_limit = parse_between(text, 1, UINT64_MAX);
              })
      .option("--duration", "TIME", "Stop after so much link time",
              [&settings](const auto& text) {
                settings.duration_ns = parse_time_ns(text);
                if (settings.duration_ns == 0) throw InputError("the duration must be above 0");
              })
      .flag("--codes", "Record each packet's raw 10-bit codes too", settings.codes)
      .option("--polarity", "LANES", "Take these lanes as inverted, such as 0,2 or none/1",
              per_direction([&settings](std::size_t dir, std::string_view text) {
                settings.lanes[dir].inverted = parse_lanes(text);
                settings.lanes[dir].force_polarity = true;
              }))
      .option("--lane-order", "ORDER", "Take the lanes as normal or reversed",
              per_direction([&settings](std::size_t dir, std::string_view text) {
                settings.lanes[dir].reversed = parse_reversed(text);
                settings.lanes[dir].force_order = true;
              }));
}

}  // namespace

void add_record_flags(Command& command, RecordOptions& options) {
  command.required("-o,--output", "OUT.pcapng", "The trace to write", store(options.output))
      .option(
          "--device", "DEVICE",
          "sim, the Verilated RTL (default); model, which is fast; usb[:SERIAL]; or /dev/ibscopeN",
          store(options.device))
      .option("--protocol", "NAME", "infiniband or ualink (default: that of the replay or device)",
              [&options](const auto& text) {
                options.protocol =
                    static_cast<hw::Protocol>(parse_choice(text, hw::kProtocolNames));
              })
      .flag("--json", "Print the summary as JSON", options.json)
      .flag("--progress", "Print the progress on stderr as lines of JSON", options.progress);
  add_recording_flags(command, options);
  Command simulation = command.noting(options.simulation_flag);
  add_setup_flags(simulation, options.setup);
  simulation.group("Simulated link")
      .option("--script", "FILE.lua",
              "In place of --replay: what a script of 'ibscope shell' sends", store(options.script))
      .option("--at-end", "WHAT",
              "stop when the replay ends (default), or idle until timers and inputs have acted",
              [&options](const auto& text) {
                options.idles_at_end =
                    parse_choice(text, std::array<std::string_view, 2>{"stop", "idle"}) == 1;
              })
      .option("--signals", "FILE", "What a waveform calls UPLI's signals", store(options.signals))
      .option("--scope", "PATH", "The scope of a waveform that has them, if several do",
              store(options.scope));
  command.group("").flag("--from-shell", "", options.from_shell);
  command.footer(
      "A value for the lanes holds for both directions, or is given twice as DIR0/DIR1.\n"
      "Enter or SIGUSR1 presses the trigger button. Ctrl-C stops, and saves what was recorded.\n"
      "During an upload, it or SIGUSR2 saves the part that has arrived.");
}

device::Settings settings_of(const RecordOptions& options) {
  device::Settings settings = options.settings;
  if (options.when && options.trigger_file) throw InputError("give --when or --trigger, not both");
  if (std::error_code ignored; options.when && options.when->find('.') != std::string::npos &&
                               std::filesystem::is_regular_file(*options.when, ignored)) {
    throw InputError(fmt::format("--when: {} is a file; use --trigger", in_quotes(*options.when)));
  }
  if (options.when) settings.trigger = trigger::Program::parse(*options.when, "--when");
  if (options.trigger_file) settings.trigger = trigger::Program::load(*options.trigger_file);
  if (options.drop) settings.drop = trigger::Expression::parse(*options.drop, "--drop");
  settings.mode = options.mode.value_or(device::usual_mode(settings));
  device::validate(settings);
  return settings;
}

// Timers may start each other for ever. All the time-outs' lengths together are enough for each
// to act once, and the margin covers an input's way to the timer that it starts.
sim::Setup setup_of(const RecordOptions& options, const device::Settings& settings) {
  constexpr std::uint64_t kMarginNs = 1000;
  sim::Setup setup = options.setup;
  if (!options.idles_at_end) return setup;
  std::uint64_t& wait_ns = setup.bench.timer_wait_ns.emplace(kMarginNs);
  const trigger::Program program = device::program_of(settings);
  for (const trigger::State& state : program.states) {
    for (const trigger::Timeout& timeout : state.timeouts) wait_ns += timeout.time_ns;
  }
  return setup;
}

}  // namespace ibscope::cli
