#include "capture/setup_options.hpp"

#include <cmath>
#include <span>

#include "front_end.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"

namespace ibscope::capture {
namespace {

constexpr double kMostPpm = 1000;
constexpr double kLeastGbps = 0.01;
constexpr double kMostGbps = 10000;
constexpr double kMostStallShare = 0.99;
constexpr std::uint64_t kLongestBusWaitNs = 1'000'000'000;

std::uint64_t parse_bus_time(std::string_view text) {
  const std::uint64_t time_ns = parse_time_ns(text);
  if (time_ns > kLongestBusWaitNs)
    throw InputError(fmt::format("{} is more than 1 s", in_quotes(text)));
  return time_ns;
}

// "A" for both directions, or "A/B" for one each.
template <typename Setter>
Option::Setter per_direction(Setter set) {
  return [set](const std::string& text) {
    const auto parts = split(text, '/');
    if (parts.size() > hw::kDirections) throw InputError("give one value, or two as DIR0/DIR1");
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) set(dir, parts[dir % parts.size()]);
  };
}

// Lane numbers such as 0,2, or none, as one bit per lane.
std::uint8_t parse_lanes(std::string_view text) {
  unsigned lanes = 0;
  if (lower_case(text) == "none") return 0;
  for (const auto lane : split(text, ',')) lanes |= 1U << parse_between(lane, 0, line::kLanes - 1);
  return static_cast<std::uint8_t>(lanes);
}

bool parse_reversed(std::string_view text) { return parse_either(text, "normal", "reversed"); }

void parse_order(std::string_view text, sim::DirectionOptions& direction) {
  const auto lanes = split(text, ',');
  direction.order.reset();
  direction.reversed = lanes.size() == 1 && parse_reversed(text);
  direction.has_given_order = true;
  if (lanes.size() == 1) return;
  if (lanes.size() != line::kLanes) throw InputError("give four lanes");
  auto& order = direction.order.emplace();
  for (std::size_t i = 0; i < order.size(); ++i)
    order[i] = static_cast<std::uint8_t>(parse_between(lanes[i], 0, line::kLanes - 1));
}

double parse_gbps(std::string_view text) {
  const double gbps = parse_real(text);
  if (!(gbps >= kLeastGbps && gbps <= kMostGbps))
    throw InputError(fmt::format("the rate must be between {} and {} Gb/s", kLeastGbps, kMostGbps));
  return gbps;
}

constexpr const char* kTwoRates = "give --gbps or --rate, not both";

void parse_gbps_option(std::string_view text, sim::LinkSpeed& speed) {
  if (!speed.has_gbps_option && (speed.has_named_rate || speed.gbps != 0))
    throw InputError(kTwoRates);
  speed.gbps = parse_gbps(text);
  speed.has_gbps_option = true;
}

void parse_rate(std::string_view given, sim::LinkSpeed& speed) {
  if (speed.has_gbps_option) throw InputError(kTwoRates);
  const std::string text = lower_case(trim(given));
  speed.has_named_rate = text.find_first_of("0123456789") != 0 || !text.ends_with('g');
  speed.gbps = speed.has_named_rate ? 0 : parse_gbps(text.substr(0, text.size() - 1));
  if (!speed.has_named_rate) return;
  // The numbers are there only for the message about a wrong name.
  constexpr std::array<std::string_view, 7> kNames{
      hw::kRateNames[1], hw::kRateNames[2], hw::kRateNames[3], "10g", "25g", "40g", "100g"};
  speed.rate = static_cast<hw::Rate>(1 + parse_choice(given, kNames));
}

void add_link_options(Options& list, sim::Setup& setup) {
  sim::LinkOptions& link = setup.link;
  list.heading("Simulated link")
      .option("replay", "FILE",
              "What the link carries: pcap, pcapng, ERF, .lanes, VCD or FST, maybe compressed",
              store(setup.replay))
      .option("timing", "TIMING", "keep, packed or flood (default keep)",
              [&link](const auto& text) {
                link.timing = static_cast<sim::Timing>(parse_choice(text, sim::kTimingNames));
              })
      .add(speed_options(link.speed))
      .option("gbps", "N", "For RoCE: the rate as a number. The model takes any, such as 400",
              [&link](const auto& text) { parse_gbps_option(text, link.speed); })
      .option("seed", "N", "Draws skew, clock offsets, bit errors and stalls (default 1)",
              [&setup](const auto& text) { setup.bench.seed = parse_number(text); })
      .option("link-start", "STATE", "training, or up to show only skip sets (default training)",
              [&link](const auto& text) { link.training = !parse_either(text, "training", "up"); })
      .option(
          "idle", "HOW", "skip long idle times, or simulate them (default skip)",
          [&link](const auto& text) { link.skip_idle = !parse_either(text, "skip", "simulate"); })
      .option("skew", "BITS", "Each lane's delay in bits, such as 0,13,60,7",
              per_direction([&link](std::size_t dir, std::string_view text) {
                const auto values = split(text, ',');
                if (values.size() != line::kLanes) throw InputError("give four delays");
                auto& delays = link.directions[dir].delay_bits.emplace();
                for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
                  delays[lane] = static_cast<std::uint32_t>(
                      parse_between(values[lane], 0, sim::kMostDelayBitsOfAny));
                }
              }))
      .option("ppm", "PPM", "The clock's offset, such as 100/-100",
              per_direction([&link](std::size_t dir, std::string_view text) {
                const double ppm = parse_real(text);
                if (std::abs(ppm) > kMostPpm) throw InputError("the limit is 1000 ppm either way");
                link.directions[dir].ppm = ppm;
              }))
      .option("wire-inverted", "LANES", "Swap the wires of these lanes",
              per_direction([&link](std::size_t dir, std::string_view text) {
                link.directions[dir].inverted = parse_lanes(text);
              }))
      .option("wire-order", "ORDER", "Connect the lanes normal, reversed or, at 40g, as in 2,0,3,1",
              per_direction([&link](std::size_t dir, std::string_view text) {
                parse_order(text, link.directions[dir]);
              }))
      .option("bit-errors", "RATE", "The chance that a bit is flipped, such as 1e-6",
              [&link](const auto& text) {
                link.bit_error_rate = parse_real(text);
                if (link.bit_error_rate < 0 || link.bit_error_rate > 0.5) {
                  throw InputError("the rate must be between 0 and 0.5");
                }
              });
}

void add_waveform_options(Options& list, sim::SignalNames& names) {
  std::vector<std::string_view> buses;
  for (const sim::FrontEnd* const one : sim::front_ends()) {
    if (one->other_format == sim::FileReplay::Format::kWaveform &&
        !protocol::front_end(one->protocol).needs_description)
      buses.push_back(one->tapped);
  }
  list.heading("Simulated bus in a waveform")
      .option("signals", "FILE",
              fmt::format("What the waveform calls {}'s signals", fmt::join(buses, " or ")),
              store(names.file))
      .option("probe", "FILE.toml", "Any other bus: a probe file, or a ready one such as axi4",
              store(names.probe))
      .add(probe_options(names));
}

void add_board_options(Options& list, sim::BenchOptions& bench) {
  list.heading("Simulated board")
      .option("bus-latency", "TIME", "From a write to its answer (default 200ns)",
              [&bench](const auto& text) { bench.bus.latency_ns = parse_bus_time(text); })
      .option("bus-stalls", "SHARE", "The share of time in which the bus takes nothing",
              [&bench](const auto& text) {
                bench.bus.stall_share = parse_share(text);
                if (bench.bus.stall_share > kMostStallShare) throw InputError("the limit is 99%");
              })
      .option("bus-stall-time", "TIME", "The length of each stall (default one cycle)",
              [&bench](const auto& text) { bench.bus.stall_ns = parse_bus_time(text); })
      .repeated("press-at", "TIME", "Press the trigger button so long after arming",
                [&bench](const auto& text) {
                  bench.pins.push_back({parse_time_ns(text), Kind::kButton});
                })
      .option("inputs", "FILE", "Drive the breakout inputs, trigger input and button",
              [&bench](const auto& text) {
                std::ranges::copy(sim::read_pin_changes(text), std::back_inserter(bench.pins));
              })
      .option("threads", "1|2",
              "With 2, the receivers run ahead on a second core (default 2 if there is one)",
              [&bench](const auto& text) {
                bench.threads = static_cast<unsigned>(parse_between(text, 1, 2));
              })
      .option("waves", "FILE.fst", "Write every RTL signal, and FILE.gtkw for GTKWave",
              store(bench.waves));
}

}  // namespace

Options speed_options(sim::LinkSpeed& speed) {
  return Options()
      .option("rate", "RATE",
              "sdr, ddr or qdr (default sdr); for RoCE 10g, 25g, 40g or 100g (default 40g)",
              [&speed](const auto& text) { parse_rate(text, speed); })
      .option("width", "4x|1x", "The link's width (default 4x)", [&speed](const auto& text) {
        speed.lanes = parse_either(text, "4x", "1x") ? 1 : line::kLanes;
      });
}

Options receiver_options(device::Settings& settings) {
  return Options()
      .option("polarity", "LANES", "Take these lanes as inverted, such as 0,2 or none/1",
              per_direction([&settings](std::size_t dir, std::string_view text) {
                settings.lanes[dir].inverted = parse_lanes(text);
                settings.lanes[dir].force_polarity = true;
              }))
      .option("lane-order", "ORDER", "Take the lanes as normal or reversed",
              per_direction([&settings](std::size_t dir, std::string_view text) {
                settings.lanes[dir].reversed = parse_reversed(text);
                settings.lanes[dir].force_order = true;
              }));
}

Options probe_options(sim::SignalNames& names) {
  return Options()
      .option("prefix", "TEXT", "What the names of the probe's signals start with, such as m_axi_",
              store(names.prefix))
      .option("probe-clock", "SIGNAL", "The probe's clock, if it has another name",
              store(names.clock))
      .option("scope", "PATH", "The scope of the waveform that has the signals, if several do",
              store(names.scope));
}

Options setup_options(sim::Setup& setup) {
  Options list;
  add_link_options(list, setup);
  add_waveform_options(list, setup.signals);
  add_board_options(list, setup.bench);
  return list;
}

}  // namespace ibscope::capture
