#include <nlohmann/json.hpp>

#include "ualink/pod/parts.hpp"

namespace ibscope::sim::pod {
namespace {

using Json = nlohmann::ordered_json;

double mean_ns(double total, std::uint64_t count) {
  return count == 0 ? 0 : std::round(total / static_cast<double>(count)) / kNs;
}

Json link_json(const LinkCounts& counts, const Parameters& parameters, Picoseconds time) {
  const double busy = static_cast<double>(counts.tl_flits * parameters.flit_time()) / Flit::kSlots;
  return {{"tx_flits", counts.tx_flits},
          {"rx_flits", counts.rx_flits},
          {"crc_errors", counts.crc_errors},
          {"replays", counts.replays},
          {"timeouts", counts.timeouts},
          {"replayed_flits", counts.replayed_flits},
          {"tl_flits", counts.tl_flits},
          {"messages", counts.messages},
          {"utilisation", time == 0 ? 0 : busy / static_cast<double>(time)},
          {"backlog", counts.backlog},
          {"peak_backlog", counts.peak_backlog},
          {"mean_wait_ns", mean_ns(static_cast<double>(counts.waited), counts.messages)}};
}

}  // namespace

Json Pod::report() const {
  const Parameters& chosen = parameters();
  const Ledger& ledger = parts_->world.ledger;
  const std::uint64_t completed = ledger.answered - parts_->failed;
  Json layers = Json::array();
  for (const Parts::Times& times : parts_->layers) {
    layers.push_back({{"layer", kLayerNames[layers.size()]},
                      {"mean_ns", mean_ns(times.total, completed)},
                      {"max_ns", in_ns(times.longest)}});
  }
  Json ports = Json::array();
  for (std::uint32_t port = 0; port < chosen.ports(); ++port) {
    const std::uint32_t accelerator = port / chosen.switches;
    const LinkEnd& at_switch = parts_->switches[port % chosen.switches].link(accelerator);
    ports.push_back({{"port", port},
                     {"accelerator", accelerator},
                     {"switch", port % chosen.switches},
                     {"up", link_json(parts_->ports[port].link.counts, chosen, time())},
                     {"down", link_json(at_switch.counts, chosen, time())}});
  }
  Json stages = Json::array();
  for (const Layer layer : kStages) stages.push_back(kLayerNames[static_cast<std::size_t>(layer)]);
  Json recent = Json::array();
  for (const Parts::Finished& one : parts_->recent) {
    Json marks = Json::array();
    for (const Picoseconds mark : one.transaction.marks) marks.push_back(in_ns(mark));
    recent.push_back({{"operation", upli::command_name(one.transaction.command)},
                      {"src", one.src},
                      {"dst", one.dst},
                      {"tag", one.tag},
                      {"status", one.status},
                      {"marks_ns", marks}});
  }
  return {{"accelerators", chosen.accelerators},
          {"switches", chosen.switches},
          {"gbps", chosen.gbps},
          {"time_ns", in_ns(time())},
          {"tap_port", parts_->tap.port},
          {"tap_side", kSideNames[static_cast<std::size_t>(parts_->tap.side)]},
          {"posted", ledger.opened},
          {"executed", ledger.executed},
          {"answered", ledger.answered},
          {"completed", completed},
          {"failed", parts_->failed},
          {"strays", ledger.strays},
          {"layers", layers},
          {"ports", ports},
          {"stages", stages},
          {"recent", recent}};
}

}  // namespace ibscope::sim::pod
