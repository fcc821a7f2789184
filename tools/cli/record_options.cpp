#include "record_options.hpp"

#include <array>
#include <cmath>
#include <filesystem>

#include "ibscope/units.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

constexpr double kMostPpm = 1000;
constexpr double kMostStallShare = 0.99;
constexpr std::uint64_t kLongestBusWaitNs = 1'000'000'000;

// "A" for both directions, or "A/B" for one each.
template <typename Setter>
Command::Setter per_direction(Setter set) {
  return [set](const std::string& text) {
    const auto parts = split(text, '/');
    if (parts.size() > hw::kDirections) throw InputError("give one value, or two as DIR0/DIR1");
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) set(dir, parts[dir % parts.size()]);
  };
}

std::uint8_t parse_lanes(std::string_view text) {
  unsigned lanes = 0;
  if (lower_case(text) == "none") return 0;
  for (const auto lane : split(text, ',')) lanes |= 1U << parse_between(lane, 0, line::kLanes - 1);
  return static_cast<std::uint8_t>(lanes);
}

bool parse_reversed(std::string_view text) {
  return parse_choice(text, std::array<std::string_view, 2>{"normal", "reversed"}) == 1;
}

std::uint64_t parse_bus_time(std::string_view text) {
  const std::uint64_t time_ns = parse_time_ns(text);
  if (time_ns > kLongestBusWaitNs)
    throw InputError(fmt::format("{} is more than 1 s", in_quotes(text)));
  return time_ns;
}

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

void add_link_flags(Command& command, RecordOptions& options) {
  sim::LinkOptions& link = options.link;
  command.group("Simulated link")
      .option("--replay", "FILE",
              "What the link carries: pcap, pcapng, ERF or .lanes, gzipped or not",
              store(options.replay))
      .option("--timing", "TIMING", "keep, packed or flood (default keep)",
              [&link](const auto& text) {
                link.timing = static_cast<sim::Timing>(parse_choice(text, sim::kTimingNames));
              });
  add_speed_flags(command, link.speed);
  command
      .option("--seed", "N", "Draws skew, clock offsets, bit errors and stalls (default 1)",
              [&options](const auto& text) { options.bench.seed = parse_number(text); })
      .option("--link-start", "STATE", "training, or up to show only skip sets (default training)",
              [&link](const auto& text) {
                link.training =
                    parse_choice(text, std::array<std::string_view, 2>{"training", "up"}) == 0;
              })
      .option("--idle", "HOW", "skip long idle times, or simulate them (default skip)",
              [&link](const auto& text) {
                link.skip_idle =
                    parse_choice(text, std::array<std::string_view, 2>{"skip", "simulate"}) == 0;
              })
      .option("--skew", "BITS", "Each lane's delay in bits, such as 0,13,60,7",
              per_direction([&link](std::size_t dir, std::string_view text) {
                const auto values = split(text, ',');
                if (values.size() != line::kLanes) throw InputError("give four delays");
                auto& delays = link.directions[dir].delay_bits.emplace();
                for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
                  delays[lane] = static_cast<std::uint32_t>(
                      parse_between(values[lane], 0, sim::kMostDelayBits));
                }
              }))
      .option("--ppm", "PPM", "The clock's offset, such as 100/-100",
              per_direction([&link](std::size_t dir, std::string_view text) {
                const double ppm = parse_real(text);
                if (std::abs(ppm) > kMostPpm) throw InputError("the limit is 1000 ppm either way");
                link.directions[dir].ppm = ppm;
              }))
      .option("--wire-inverted", "LANES", "Swap the wires of these lanes",
              per_direction([&link](std::size_t dir, std::string_view text) {
                link.directions[dir].inverted = parse_lanes(text);
              }))
      .option("--wire-order", "ORDER", "Connect the lanes normal or reversed",
              per_direction([&link](std::size_t dir, std::string_view text) {
                link.directions[dir].reversed = parse_reversed(text);
              }))
      .option("--bit-errors", "RATE", "The chance that a bit is flipped, such as 1e-6",
              [&link](const auto& text) {
                link.bit_error_rate = parse_real(text);
                if (link.bit_error_rate < 0 || link.bit_error_rate > 0.5) {
                  throw InputError("the rate must be between 0 and 0.5");
                }
              });
}

void add_board_flags(Command& command, sim::BenchOptions& bench) {
  command.group("Simulated board")
      .option("--bus-latency", "TIME", "From a write to its answer (default 200ns)",
              [&bench](const auto& text) { bench.bus.latency_ns = parse_bus_time(text); })
      .option("--bus-stalls", "SHARE", "The share of time in which the bus takes nothing",
              [&bench](const auto& text) {
                bench.bus.stall_share = parse_share(text);
                if (bench.bus.stall_share > kMostStallShare) throw InputError("the limit is 99%");
              })
      .option("--bus-stall-time", "TIME", "The length of each stall (default one cycle)",
              [&bench](const auto& text) { bench.bus.stall_ns = parse_bus_time(text); })
      .repeated("--press-at", "TIME", "Press the trigger button so long after arming",
                [&bench](const auto& text) {
                  bench.pins.push_back({parse_time_ns(text), Kind::kButton});
                })
      .option("--inputs", "FILE", "Drive the breakout inputs, trigger input and button",
              [&bench](const auto& text) {
                std::ranges::copy(sim::read_pin_changes(text), std::back_inserter(bench.pins));
              })
      .option("--waves", "FILE.fst", "Write every RTL signal, and FILE.gtkw for GTKWave",
              store(bench.waves));
}

}  // namespace

void add_record_flags(Command& command, RecordOptions& options) {
  command.required("-o,--output", "OUT.pcapng", "The trace to write", store(options.output))
      .option("--device", "DEVICE", "sim, the Verilated RTL (default), or model, which is fast",
              store(options.device))
      .flag("--json", "Print the summary as JSON", options.json);
  add_recording_flags(command, options);
  add_link_flags(command, options);
  add_board_flags(command, options.bench);
  command.footer(
      "A value for the lanes holds for both directions, or is given twice as DIR0/DIR1.\n"
      "Enter or SIGUSR1 presses the trigger button. Ctrl-C stops, and saves what was recorded.");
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
  const bool fires = settings.trigger && settings.trigger->can_fire();
  if (options.drop) settings.drop = trigger::Expression::parse(*options.drop, "--drop");
  settings.mode = options.mode.value_or(fires ? hw::Mode::kEvent : hw::Mode::kStream);
  device::validate(settings);
  return settings;
}

}  // namespace ibscope::cli
