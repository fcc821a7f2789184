#include "generate.hpp"

#include <cstdio>
#include <deque>
#include <memory>

#include "commands.hpp"
#include "fabric/plan.hpp"
#include "fabric/plan_flags.hpp"
#include "fabric/route.hpp"
#include "fabric/write_sweep.hpp"
#include "front_end_hooks.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "link_flags.hpp"
#include "terminal.hpp"
#include "traffic/generator.hpp"

namespace ibscope::cli {
namespace {

class InfinibandMaker final : public TrafficMaker {
 public:
  [[nodiscard]] hw::Protocol protocol() const override { return hw::Protocol::kInfiniband; }

  std::unique_ptr<sim::PacketSource> start(const sim::TrafficOptions& traffic,
                                           Json& /*settings*/) const override {
    if (traffic.speed.gbps > 0)
      throw InputError("InfiniBand's --rate is sdr, ddr or qdr; for RoCE, give --protocol too");
    return sim::generate_traffic(traffic);
  }

  [[nodiscard]] Record to_record(const sim::Packet& packet) const override {
    return sim::to_record(packet);
  }
};

// A protocol that there is traffic of.
struct GeneratedLink {
  [[nodiscard]] const protocol::FrontEnd& front_end() const {
    return protocol::front_end(maker->protocol());
  }

  std::unique_ptr<TrafficMaker> maker;
  std::string own_flag;  // One that was given
};

std::deque<GeneratedLink> generated_links() {
  std::deque<GeneratedLink> links;
  links.push_back({std::make_unique<InfinibandMaker>()});
  for (const FrontEnd* const one : front_ends()) {
    if (one->traffic_maker != nullptr) links.push_back({one->traffic_maker()});
  }
  return links;
}

struct GenerateOptions {
  std::deque<GeneratedLink> links = generated_links();
  std::size_t link = 0;
  bool has_mix = false;
  std::string cnp_flag;  // One that was given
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
  for (const std::string& flag :
       {options.traffic_flag, options.cnp_flag, options.links.front().own_flag}) {
    if (!flag.empty()) throw InputError(flag + " is not for --topology");
  }
  auto pulled = with_parts_pulled(fabric::read_plan(options.topology, options.parts.folders),
                                  options.parts.pulled);
  if (options.sets_routes) add_shortest_routes(pulled);
  return pulled;
}

const TrafficMaker& chosen_maker(const GenerateOptions& options) {
  const GeneratedLink& chosen = options.links[options.link];
  for (const GeneratedLink& other : options.links) {
    std::string given = other.own_flag;
    const capture::Options own = other.maker->options();
    for (const capture::Option& one : own.all()) {
      if (one.flag != nullptr && *one.flag) given = "--" + one.name;
    }
    if (&other != &chosen && !given.empty())
      throw InputError(fmt::format("{} is for --protocol {}", given, other.front_end().name));
  }
  for (std::size_t i = 0; i < sim::kActivityNames.size() && options.has_mix; ++i) {
    if (options.traffic.weights[i] != 0 && !chosen.maker->has(static_cast<sim::Activity>(i)))
      throw InputError(
          fmt::format("--mix: {} has no {}", chosen.front_end().title, sim::kActivityNames[i]));
  }
  return *chosen.maker;
}

sim::TrafficOptions chosen_traffic(const GenerateOptions& options) {
  sim::TrafficOptions traffic = options.traffic;
  traffic.packets =
      options.packets.value_or(traffic.bytes == UINT64_MAX ? traffic.packets : UINT64_MAX);
  if (traffic.senders != 0 && !options.has_mix) parse_mix("write", traffic);
  if (!options.cnp_flag.empty() && traffic.mark_share == 0)
    throw InputError(options.cnp_flag + " needs --marks");
  return traffic;
}

int generate(const GenerateOptions& options, bool prints_summary) {
  if (options.json && trace::names_stdout(options.output))
    throw InputError("--json and '-o -' both need stdout");
  const TrafficMaker& maker = chosen_maker(options);
  const sim::TrafficOptions traffic = chosen_traffic(options);
  Json settings{{"made_by", "ibscope " IBSCOPE_VERSION " generate"}, {"seed", traffic.seed}};
  const auto source = maker.start(traffic, settings);
  const auto swept = fabric_to_sweep(options);
  catch_signals();
  trace::OutputFile file(options.output);
  trace::Writer writer(file, dump(settings), maker.protocol());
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
      writer.write(maker.to_record(*packet));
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

void add_congestion_flags(Command& command, GenerateOptions& options) {
  constexpr std::uint64_t kLongestDelayNs = 1'000'000'000;
  sim::TrafficOptions& traffic = options.traffic;
  command.group("Congestion")
      .option("--incast", "N", "N hosts take turns to write to one, in direction 0",
              [&traffic](const auto& text) {
                traffic.senders =
                    static_cast<std::uint32_t>(parse_between(text, 1, sim::kMostSenders));
              })
      .option("--marks", "SHARE", "The share of each flow's data with CE or FECN (default 0%)",
              [&traffic](const auto& text) { traffic.mark_share = parse_share(text); });
  command.noting(options.cnp_flag)
      .option("--cnp-delay", "TIME", "From a mark to its CNP (default 4us)",
              [&traffic](const auto& text) {
                traffic.cnp_delay_ns = parse_time_ns(text);
                if (traffic.cnp_delay_ns > kLongestDelayNs) throw InputError("the limit is 1s");
              })
      .option("--no-cnps", "N|all", "The first N hosts get no CNP for their marks",
              [&traffic](const auto& text) {
                traffic.senders_without_cnps =
                    lower_case(trim(text)) == "all"
                        ? UINT32_MAX
                        : static_cast<std::uint32_t>(parse_between(text, 0, sim::kMostSenders));
              });
}

void add_flags_of_links(Command& command, GenerateOptions& options) {
  sim::TrafficOptions& traffic = options.traffic;
  command.noting(options.links.front().own_flag)
      .group("Only for InfiniBand")
      .option("--grh", "SHARE", "The share of exchanges with a GRH (default 0%)",
              [&traffic](const auto& text) { traffic.grh_share = parse_share(text); })
      .option("--link-burst", "N/EVERY",
              "N link packets after every EVERY data packets of a direction",
              [&traffic](const auto& text) { parse_burst(text, traffic); });
  for (GeneratedLink& link : options.links) {
    command.options(capture::Options()
                        .heading(fmt::format("Only for {}", link.front_end().title))
                        .add(link.maker->options())
                        .noting(link.own_flag));
  }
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
  std::vector<std::string_view> protocols;
  for (const GeneratedLink& link : options->links) protocols.push_back(link.front_end().name);
  of_traffic
      .option("--protocol", fmt::to_string(fmt::join(protocols, "|")),
              fmt::format("The link (default {})", protocols.front()),
              [&link = options->link, protocols](const auto& text) {
                link = parse_choice(text, protocols);
              })
      .option("--count,--packets", "N", "So many packets, link packets included (default 1000)",
              [&packets = options->packets](const auto& text) { packets = parse_number(text); })
      .option("--size", "SIZE", "So many bytes of packets",
              [&traffic](const auto& text) { traffic.bytes = parse_size(text); })
      .option("--seed", "N", "The same seed gives the same file (default 1)",
              [&traffic](const auto& text) { traffic.seed = parse_number(text); })
      .option("--mix", "NAME=WEIGHT,...", "What the hosts do; see below",
              [&chosen = *options](const auto& text) {
                parse_mix(text, chosen.traffic);
                chosen.has_mix = true;
              })
      .option("--payload", "SIZE[..SIZE]", "The size of a message (default 0..2048)",
              [&traffic](const auto& text) { parse_payload(text, traffic); })
      .option("--mtu", "SIZE", "The most payload in a packet (default 4096)",
              [&traffic](const auto& text) {
                traffic.mtu = static_cast<std::uint32_t>(
                    std::min<std::uint64_t>(parse_size(text), UINT32_MAX));
              })
      .option("--faults", "SHARE",
              "The share of packets with a bad CRC or length, or EBP (default 0%)",
              [&traffic](const auto& text) { traffic.fault_share = parse_share(text); })
      .option("--load", "SHARE",
              "The most that a direction is busy, for the timestamps (default 50%)",
              [&traffic](const auto& text) { traffic.load = parse_share(text); });
  add_speed_flags(of_traffic, traffic.speed);
  command.flag("--json", "Print the summary as JSON", options->json);
  add_congestion_flags(of_traffic, *options);
  add_flags_of_links(command, *options);
  command
      .footer(
          "The mix (default send=4,write=4,read=2,atomic=1,datagram=1,mad=1,link=2):\n"
          "  send, write, read, atomic  a message on a reliable connection, and its answer\n"
          "  datagram                   a UD send\n"
          "  mad                        a subnet management request, and its response\n"
          "  link                       a flow control packet\n"
          "  stream                     a UC send, in each direction by turns\n"
          "  any                        one packet of any opcode, with random fields\n"
          "RoCE has no mad and no link. The default of an incast is write alone.")
      .runs([options, prints_summary] { return generate(*options, prints_summary); });
}

}  // namespace

void add_generate(Command& root) { add_generate_command(root, true); }

void generate_trace(std::vector<std::string> flags, const std::string& path) {
  flags.insert(flags.begin(), {"generate", "--output", path});
  run_words("ibscope", std::move(flags), [](Command& root) { add_generate_command(root, false); });
}

}  // namespace ibscope::cli
