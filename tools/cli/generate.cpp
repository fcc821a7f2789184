#include "generate.hpp"

#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "fabric/plan.hpp"
#include "fabric/plan_flags.hpp"
#include "fabric/route.hpp"
#include "fabric/write_sweep.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "link_flags.hpp"
#include "terminal.hpp"
#include "traffic/generator.hpp"

namespace ibscope::cli {
namespace {

struct GenerateOptions {
  std::string output;
  bool json = false;
  std::optional<std::uint64_t> packets;
  sim::TrafficOptions traffic;
  std::string traffic_flag;  // One that was given
  std::string topology;
  PlanOptions parts;
  bool sets_routes = false;
};

void parse_mix(std::string_view text, sim::TrafficOptions& traffic) {
  traffic.weights = {};
  for (const std::string_view item : split(text, ',')) {
    const auto parts = split(item, '=');
    if (parts.size() > 2)
      throw InputError(fmt::format("{} is not NAME or NAME=WEIGHT", in_quotes(item)));
    traffic.weights[parse_choice(parts[0], sim::kActivityNames)] =
        parts.size() == 1 ? 1 : static_cast<std::uint32_t>(parse_between(parts[1], 0, 1'000'000));
  }
}

void parse_payload(std::string_view text, sim::TrafficOptions& traffic) {
  const std::size_t dots = text.find("..");
  const std::uint64_t least = parse_size(text.substr(0, dots));
  const std::uint64_t most =
      dots == std::string_view::npos ? least : parse_size(text.substr(dots + 2));
  if (least > most || most > sim::kLargestMessage) {
    throw InputError(
        fmt::format("{} is not a size or a rising range, up to 16MiB", in_quotes(text)));
  }
  traffic.least_payload = static_cast<std::uint32_t>(least);
  traffic.most_payload = static_cast<std::uint32_t>(most);
}

void parse_burst(std::string_view text, sim::TrafficOptions& traffic) {
  const auto parts = split(text, '/');
  if (parts.size() != 2)
    throw InputError(fmt::format("{} is not N/EVERY, such as 16/128", in_quotes(text)));
  traffic.burst_length = static_cast<std::uint32_t>(parse_between(parts[0], 0, 65536));
  traffic.burst_interval = static_cast<std::uint32_t>(parse_between(parts[1], 1, UINT32_MAX));
}

std::optional<fabric::Fabric> fabric_to_sweep(const GenerateOptions& options) {
  if (options.topology.empty()) {
    if (options.sets_routes || !options.parts.pulled.empty() || !options.parts.folders.empty())
      throw InputError("--pull, --ibnl and --routes are for --topology");
    return std::nullopt;
  }
  if (!options.traffic_flag.empty())
    throw InputError(options.traffic_flag + " is not for --topology");
  auto pulled = with_parts_pulled(fabric::read_plan(options.topology, options.parts.folders),
                                  options.parts.pulled);
  if (options.sets_routes) add_shortest_routes(pulled);
  return pulled;
}

int generate(const GenerateOptions& options, bool prints_summary) {
  if (options.json && trace::names_stdout(options.output))
    throw InputError("--json and '-o -' both need stdout");
  sim::TrafficOptions traffic = options.traffic;
  traffic.packets =
      options.packets.value_or(traffic.bytes == UINT64_MAX ? traffic.packets : UINT64_MAX);
  const auto source = sim::generate_traffic(traffic);
  const auto swept = fabric_to_sweep(options);
  catch_signals();
  trace::OutputFile file(options.output);
  trace::Writer writer(file, dump(Json{{"made_by", "ibscope " IBSCOPE_VERSION " generate"},
                                       {"seed", traffic.seed}}));
  std::uint64_t link_packets = 0;
  std::uint64_t bytes = 0;
  if (swept) {
    write_sweep(*swept, traffic.start_ns, [&](const Record& record) {
      writer.write(record);
      bytes += record.bytes.size();
    });
  } else {
    ProgressLine progress;
    for (auto packet = source->next(); packet && !stop_requested(); packet = source->next()) {
      writer.write(sim::to_record(*packet));
      link_packets += packet->kind == Kind::kLinkPacket;
      bytes += packet->bytes.size();
      if (progress.due())
        progress.show(fmt::format("{} packets, {}", writer.frames(), format_size(bytes)));
    }
  }
  file.commit();
  if (!prints_summary) return kDone;
  const std::uint64_t packets = writer.frames() - link_packets;
  const std::string text =
      options.json
          ? dump(Json{{"packets", packets}, {"link_packets", link_packets}, {"bytes", bytes}})
          : fmt::format("{}: {} packets, {} link packets, {}", printable(options.output), packets,
                        link_packets, format_size(bytes));
  std::fputs((text + "\n").c_str(), trace::names_stdout(options.output) ? stderr : stdout);
  return kDone;
}

void add_generate_command(Command& root, bool prints_summary) {
  const auto options = std::make_shared<GenerateOptions>();
  sim::TrafficOptions& traffic = options->traffic;
  Command command = root.subcommand("generate", "Write seeded traffic, to replay or to decode");
  command.required("-o,--output", "OUT.pcapng", "The trace to write", store(options->output))
      .option("--topology", "FILE.topo", "In place of traffic: the sweep of this plan's fabric",
              store(options->topology))
      .flag("--routes", "The sweep sets forwarding tables too", options->sets_routes);
  add_plan_flags(command, options->parts);
  Command of_traffic = command.noting(options->traffic_flag);
  of_traffic
      .option("--count,--packets", "N", "So many packets, link packets included (default 1000)",
              [&packets = options->packets](const auto& text) { packets = parse_number(text); })
      .option("--size", "SIZE", "So many bytes of packets",
              [&traffic](const auto& text) { traffic.bytes = parse_size(text); })
      .option("--seed", "N", "The same seed gives the same file (default 1)",
              [&traffic](const auto& text) { traffic.seed = parse_number(text); })
      .option("--mix", "NAME=WEIGHT,...", "What the hosts do; see below",
              [&traffic](const auto& text) { parse_mix(text, traffic); })
      .option("--payload", "SIZE[..SIZE]", "The size of a message (default 0..2048)",
              [&traffic](const auto& text) { parse_payload(text, traffic); })
      .option("--mtu", "SIZE", "The most payload in a packet (default 4096)",
              [&traffic](const auto& text) {
                traffic.mtu = static_cast<std::uint32_t>(
                    std::min<std::uint64_t>(parse_size(text), UINT32_MAX));
              })
      .option("--grh", "SHARE", "The share of exchanges with a GRH (default 0%)",
              [&traffic](const auto& text) { traffic.grh_share = parse_share(text); })
      .option("--faults", "SHARE",
              "The share of packets with a bad CRC or length, or EBP (default 0%)",
              [&traffic](const auto& text) { traffic.fault_share = parse_share(text); })
      .option("--link-burst", "N/EVERY",
              "N link packets after every EVERY data packets of a direction",
              [&traffic](const auto& text) { parse_burst(text, traffic); })
      .option("--load", "SHARE",
              "The most that a direction is busy, for the timestamps (default 50%)",
              [&traffic](const auto& text) { traffic.load = parse_share(text); });
  add_speed_flags(of_traffic, traffic.speed);
  command.flag("--json", "Print the summary as JSON", options->json)
      .footer(
          "The mix (default send=4,write=4,read=2,atomic=1,datagram=1,mad=1,link=2):\n"
          "  send, write, read, atomic  a message on a reliable connection, and its answer\n"
          "  datagram                   a UD send\n"
          "  mad                        a subnet management request, and its response\n"
          "  link                       a flow control packet\n"
          "  stream                     a UC send, in each direction by turns\n"
          "  any                        one packet of any opcode, with random fields")
      .runs([options, prints_summary] { return generate(*options, prints_summary); });
}

}  // namespace

void add_generate(Command& root) { add_generate_command(root, true); }

void generate_trace(std::vector<std::string> flags, const std::string& path) {
  flags.insert(flags.begin(), {"generate", "--output", path});
  run_words("ibscope", std::move(flags), [](Command& root) { add_generate_command(root, false); });
}

}  // namespace ibscope::cli
