#include "rdma/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ibscope/bytes.hpp"
#include "ibscope/units.hpp"
#include "rdma/pattern.hpp"

namespace ibscope::rdma {
namespace {

using nlohmann::json;

// A target keeps twice the depth of receives posted, so that it is seldom not ready. A write's data
// lands before it needs its receive, so a slot is free again only after three times the depth.
constexpr std::uint32_t kReceivesPerDepth = 2;
constexpr std::uint32_t kSlotsPerDepth = 3;
// 268 ms: queues in a congested switch are no reason to send again.
constexpr std::uint8_t kPatientTimeout = 16;

struct Flow {
  std::size_t from;
  std::size_t to;
};

std::vector<Flow> flows_of(Pattern pattern, std::size_t nodes) {
  if (pattern == Pattern::kPairs && nodes % 2 != 0)
    throw Failure(kInvalidParameter, fmt::format("{} ranks do not make pairs", nodes));
  std::vector<Flow> flows;
  for (std::size_t from = 0; from < nodes; ++from) {
    for (std::size_t to = 0; to < nodes; ++to) {
      const bool is_pair = from % 2 == 0 && to == from + 1;
      if (from != to &&
          (pattern == Pattern::kPairs ? is_pair : pattern != Pattern::kIncast || to == 0))
        flows.push_back({from, to});
    }
  }
  return flows;
}

class LoadRun {
 public:
  LoadRun(Session& session, const Load& load)
      : session_(session),
        cluster_(session.backend.cluster),
        load_(load),
        stride_(round_up<std::uint64_t>(std::max<std::uint64_t>(load.size, 1), kAtomicBytes)) {
    result_.nodes = std::max<std::size_t>(cluster_.size(), 2);
    flows_ = flows_of(load.pattern, result_.nodes);
    result_.flows = flows_.size();
  }
  LoadRun(const LoadRun&) = delete;
  LoadRun& operator=(const LoadRun&) = delete;
  ~LoadRun() {
    for (const auto& [number, node] : nodes_) session_.close(*node.pz->ia);
  }

  LoadResult run() {
    prepare();
    connect();
    gather({});
    transfer();
    return merge();
  }

 private:
  struct Node {
    Pz* pz;
    Evd* evd;
    Sp* sp;
  };
  // This rank's end of a flow.
  struct End {
    std::size_t flow;
    bool is_source;
    Ep* ep;
    Area* lmr;
    std::uint64_t remote_address = 0;
    std::uint32_t remote_key = 0;
    std::uint64_t posted = 0;
    std::uint64_t completed = 0;
  };

  [[nodiscard]] bool reads() const { return load_.operation == Operation::kRead; }
  [[nodiscard]] std::uint64_t slots() const { return kSlotsPerDepth * load_.depth; }
  [[nodiscard]] Memory slot(const End& end, std::uint64_t message) const {
    return end.lmr->memory.subspan(message % (end.is_source ? load_.depth : slots()) * stride_,
                                   load_.size);
  }
  [[nodiscard]] std::uint64_t seed(const End& end, std::uint64_t message) const {
    return (reads() ? message % slots() : message) * flows_.size() + end.flow;
  }

  // Gives the members of all ranks' objects.
  json gather(const json& mine) {
    json all = json::object();
    for (const std::string& text : session_.backend.gather(mine.dump(), false)) {
      if (const json part = json::parse(text, nullptr, false); part.is_object()) all.update(part);
    }
    return all;
  }

  void prepare() {
    const std::uint64_t flows_per_node = load_.pattern == Pattern::kPairs ? 1 : result_.nodes - 1;
    if (stride_ * (slots() + load_.depth) * flows_per_node > kLargestRegion) {
      throw Failure(kNoResources, fmt::format("size and depth need more than {} on one node",
                                              format_size(kLargestRegion)));
    }
    const auto names = session_.backend.adapter_names();
    for (std::size_t number = 0; number < result_.nodes; ++number) {
      if (cluster_.size() > 1 && number != cluster_.rank()) continue;
      Ia& ia = session_.open(names.empty() ? "" : names[nodes_.size() % names.size()]);
      Node& node = nodes_[number] = {&session_.create_pz(ia), &session_.create_evd(ia), nullptr};
      node.sp = &session_.create_sp(ia, 0, nullptr, nullptr);
      evds_.push_back(node.evd);
    }
    for (std::size_t flow = 0; flow < flows_.size(); ++flow) {
      if (nodes_.contains(flows_[flow].from)) add_end(flow, true, nodes_[flows_[flow].from]);
      if (nodes_.contains(flows_[flow].to)) add_end(flow, false, nodes_[flows_[flow].to]);
    }
  }

  void add_end(std::size_t flow, bool is_source, const Node& node) {
    Ep& ep = session_.create_ep(
        *node.pz, {node.evd, node.evd, nullptr},
        {.depth = kReceivesPerDepth * load_.depth, .ack_timeout = kPatientTimeout});
    Area& lmr = session_.create_lmr(*node.pz, stride_ * (is_source ? load_.depth : slots()));
    End& end = ends_[ep.id] = {flow, is_source, &ep, &lmr};
    if (is_source) return;
    for (std::uint64_t i = 0; reads() && i < slots(); ++i) fill_pattern(slot(end, i), seed(end, i));
    top_up(end);
  }

  void connect() {
    json mine;
    for (const auto& [id, end] : ends_) {
      if (end.is_source) continue;
      mine[std::to_string(end.flow)] = {end.ep->ia->adapter->address,
                                        nodes_[flows_[end.flow].to].sp->port,
                                        end.lmr->region->address, end.lmr->region->remote_key};
    }
    const json targets = gather(mine);
    std::map<std::string, Ep*> awaited;
    std::vector<Evd*> requests;
    for (auto& [id, end] : ends_) {
      const std::string flow = std::to_string(end.flow);
      if (!end.is_source) {
        awaited[flow] = end.ep;
        requests.push_back(nodes_[flows_[end.flow].to].sp->evd);
        continue;
      }
      if (!targets.contains(flow)) throw Failure(kAbort, "the ranks do not run the same test");
      const json& target = targets[flow];
      end.remote_address = target[2];
      end.remote_key = target[3];
      session_.connect(*end.ep, target[0], target[1], flow, load_.timeout_ns);
    }
    while (!awaited.empty()) {
      const Notice notice = next(requests);
      auto& cr = static_cast<Cr&>(session_.handles.named(notice.request_name));
      const auto entry = awaited.extract(cr.private_data);
      entry.empty() ? session_.free(cr) : session_.accept(cr, *entry.mapped(), "");
    }
    for (const auto& [id, end] : ends_)
      session_.await_connection(*end.ep, session_.deadline(load_.timeout_ns));
  }

  [[nodiscard]] std::string describe(const End& end) const {
    const auto name = [this](std::size_t node) {
      return cluster_.size() > 1 ? cluster_.name_of(node) : fmt::format("node {}", node);
    };
    return fmt::format("message {} from {} to {}", end.completed + 1, name(flows_[end.flow].from),
                       name(flows_[end.flow].to));
  }

  [[nodiscard]] bool is_busy(const End& end) const {
    return end.completed < load_.count && (end.is_source || !reads());
  }

  Notice next(const std::vector<Evd*>& evds) {
    if (auto notice = session_.wait(evds, session_.deadline(load_.timeout_ns))) return *notice;
    const auto late =
        std::ranges::find_if(ends_, [this](auto& end) { return is_busy(end.second); });
    throw Failure(kTimeoutExpired,
                  fmt::format("nothing came for {}, at {}", format_time(load_.timeout_ns),
                              late == ends_.end() ? "the start" : describe(late->second)));
  }

  void top_up(End& end) {
    const std::uint64_t most = load_.depth * (end.is_source ? 1 : kReceivesPerDepth);
    for (; is_busy(end) && end.posted < std::min(load_.count, end.completed + most); ++end.posted) {
      Work work{.operation = end.is_source ? load_.operation : Operation::kReceive,
                .memory = slot(end, end.posted),
                .remote_address = end.remote_address + end.posted % slots() * stride_,
                .remote_key = end.remote_key};
      if (work.operation == Operation::kWrite) work.immediate = end.posted;
      if (work.operation == Operation::kRead) {
        std::ranges::fill(work.memory, 0);
      } else if (end.is_source) {
        fill_pattern(work.memory, seed(end, end.posted));
      }
      session_.post(*end.ep, *end.lmr, work, 0);
    }
  }

  void check(const End& end, const Notice& notice) {
    if (notice.event.outcome != Outcome::kSuccess) {
      throw Failure(status_of(notice.event.outcome),
                    fmt::format("{}: {}", describe(end), cause_of(notice.event.outcome)));
    }
    if (end.is_source && !reads()) return;
    if (notice.event.bytes != load_.size)
      throw Failure(kAbort, fmt::format("{} has {} bytes", describe(end), notice.event.bytes));
    if (const auto at = find_difference(slot(end, end.completed), seed(end, end.completed)))
      throw Failure(kAbort, fmt::format("{} is wrong at byte {}", describe(end), *at));
    ++result_.verified;
  }

  void transfer() {
    constexpr int kKeptBits = 8;
    const std::uint64_t start_ns = session_.backend.now_ns();
    std::size_t busy = 0;
    for (auto& [id, end] : ends_) {
      top_up(end);
      busy += is_busy(end);
    }
    while (busy != 0) {
      const Notice notice = next(evds_);
      End& end = ends_.at(notice.object);
      check(end, notice);
      if (end.is_source) {
        const std::uint64_t latency_ns = notice.time_ns - notice.posted_ns;
        const int shift = std::max(0, static_cast<int>(std::bit_width(latency_ns)) - kKeptBits);
        ++result_.latencies[latency_ns >> shift << shift];
      }
      busy -= ++end.completed == load_.count;
      top_up(end);
    }
    result_.elapsed_ns = session_.backend.now_ns() - start_ns;
  }

  LoadResult merge() {
    LoadResult total{.nodes = result_.nodes, .flows = result_.flows};
    const json mine{{std::to_string(cluster_.rank()),
                     json::array({result_.verified, result_.elapsed_ns, result_.latencies})}};
    for (const json& part : gather(mine)) {
      total.verified += part[0].get<std::uint64_t>();
      total.elapsed_ns = std::max<std::uint64_t>(total.elapsed_ns, part[1]);
      for (const auto& [latency_ns, count] : part[2].get<decltype(total.latencies)>()) {
        total.latencies[latency_ns] += count;
        total.messages += count;
      }
    }
    return total;
  }

  Session& session_;
  Cluster& cluster_;
  Load load_;
  std::uint64_t stride_;
  std::vector<Flow> flows_;
  std::map<std::size_t, Node> nodes_;
  std::vector<Evd*> evds_;
  std::map<Id, End> ends_;
  LoadResult result_;
};

}  // namespace

std::uint64_t LoadResult::latency(double share) const {
  const auto place = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(messages)));
  std::uint64_t passed = 0;
  for (const auto& [latency_ns, count] : latencies) {
    passed += count;
    if (passed >= place) return latency_ns;
  }
  return 0;
}

LoadResult run_load(Session& session, const Load& load) { return LoadRun(session, load).run(); }

}  // namespace ibscope::rdma
