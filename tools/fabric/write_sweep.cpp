#include "fabric/write_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "fabric/rates.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/builder.hpp"
#include "ibscope/protocol/constants.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

using namespace protocol;

class SweepWriter {
 public:
  SweepWriter(const Fabric& fabric, std::uint64_t start_ns,
              const std::function<void(const Record&)>& write)
      : fabric_(fabric), time_ns_(start_ns), write_(write), is_known_(fabric.nodes.size()) {}

  void run(End origin) {
    visit({origin});
    for (; !queue_.empty(); queue_.pop_front()) {
      const Path& path = queue_.front();
      const Node& node = fabric_.nodes[path.end.node];
      for (std::uint32_t port = 1; port <= node.last_port(); ++port) {
        const auto remote = node.ports[port].remote;
        if (!remote || (node.is_switch ? port == path.end.port : port != path.end.port)) continue;
        if (path.hops == kMostHops && is_known_[remote->node]) continue;
        if (path.hops == kMostHops) {
          throw InputError(fmt::format("{} is over {} hops away",
                                       printable(fabric_.nodes[remote->node].name()), kMostHops));
        }
        Path next{*remote, path.hops + 1, path.out, path.back};
        next.out[next.hops] = static_cast<std::uint8_t>(port);
        next.back[next.hops] = static_cast<std::uint8_t>(remote->port);
        visit(next);
      }
    }
  }

 private:
  struct Path {
    End end;
    std::uint32_t hops = 0;
    std::array<std::uint8_t, kMostHops + 1> out{}, back{};
  };

  void visit(const Path& path) {
    const Node& node = fabric_.nodes[path.end.node];
    Attribute info = node.info;
    info.set(IB_NODE_BASE_VERS_F, 1)
        .set(IB_NODE_CLASS_VERS_F, 1)
        .set(IB_NODE_LOCAL_PORT_F, path.end.port);
    exchange(
        path, IB_ATTR_NODE_INFO, 0,
        info.set_guid(IB_NODE_PORT_GUID_F, node.addressed(path.end.port).guid.value_or(0)).data());
    if (!node.is_switch) ask_port(path, path.end.port);
    if (is_known_[path.end.node]) return;
    is_known_[path.end.node] = true;
    Attribute::Data description{};
    const std::string text = node.description.value_or("");
    std::copy_n(text.begin(), std::min(text.size(), description.size()), description.begin());
    exchange(path, IB_ATTR_NODE_DESC, 0, description);
    if (node.is_switch || path.hops == 0) queue_.push_back(path);
    if (!node.is_switch) return;
    const std::map<std::uint32_t, Node::Block> table(node.forwarding.begin(),
                                                     node.forwarding.end());
    const auto top = static_cast<std::uint32_t>(
        table.empty() ? kLastLid : (table.rbegin()->first + 1) * Node::Block().size() - 1);
    exchange(path, IB_ATTR_SWITCH_INFO, 0,
             Attribute(node.switch_info)
                 .set(IB_SW_LINEAR_FDB_CAP_F, kLastLid + 1)
                 .set(IB_SW_LINEAR_FDB_TOP_F, top)
                 .data());
    for (std::uint32_t port = 0; port <= node.last_port(); ++port) ask_port(path, port);
    for (const auto& [number, block] : table)
      exchange(path, IB_ATTR_LINEARFORWTBL, number, block, IB_MAD_METHOD_SET);
  }

  void ask_port(const Path& path, std::uint32_t number) {
    const Port& port = fabric_.at({path.end.node, number});
    Attribute info = port.info;
    exchange(path, IB_ATTR_PORT_INFO, number,
             info.set(IB_PORT_LOCAL_PORT_F, path.end.port)
                 .set(IB_PORT_CAPMASK_F, kHasExtendedSpeeds | kHasMoreCapabilities)
                 .set(IB_PORT_CAPMASK2_F, kHasExtendedSpeeds2)
                 .data());
    if (port.is_fdr10)
      exchange(path, IB_ATTR_MLNX_EXT_PORT_INFO, number,
               Attribute().set(IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, kFdr10Bit).data());
  }

  void exchange(Path path, std::uint32_t attribute, std::uint32_t modifier,
                const Attribute::Data& data, std::uint32_t method = IB_MAD_METHOD_GET) {
    constexpr std::uint64_t kStepNs = 2000;
    ++transaction_;
    for (const bool is_answer : {false, true}) {
      auto builder = PacketBuilder::transport(kUdSendOnly, kMadPacketBytes);
      builder.set(kLrhVl, kManagementLane)
          .set(kLrhSlid, kPermissiveLid)
          .set(kLrhDlid, kPermissiveLid);
      builder.set(kBthPsn, transaction_)
          .set(kMadBaseversion, 1)
          .set(kMadMgmtclass, mad::kDirected)
          .set(kMadClassversion, 1);
      builder.set(kMadMethod, is_answer ? kGetResponse : method);
      builder.set(kMadTransactionid, transaction_)
          .set(kMadAttributeid, attribute)
          .set(kMadAttributemodifier, modifier);
      std::uint8_t* const smp = builder.from(Header::kMad).data();
      mad_set_field(smp, 0, IB_DRSMP_DIRECTION_F, is_answer);
      mad_set_field(smp, 0, IB_DRSMP_HOPCNT_F, path.hops);
      mad_set_field(smp, 0, IB_DRSMP_HOPPTR_F, path.hops != 0);
      mad_set_field(smp, 0, IB_DRSMP_DRSLID_F, kPermissiveLid);
      mad_set_field(smp, 0, IB_DRSMP_DRDLID_F, kPermissiveLid);
      mad_set_array(smp, 0, IB_DRSMP_PATH_F, path.out.data());
      if (is_answer) mad_set_array(smp, 0, IB_DRSMP_RPATH_F, path.back.data());
      if (is_answer || method == IB_MAD_METHOD_SET) std::ranges::copy(data, smp + IB_SMP_DATA_OFFS);
      const auto bytes = builder.seal();
      write_({.dir = is_answer,
              .time_ns = time_ns_,
              .bytes = bytes,
              .original_length = static_cast<std::uint32_t>(bytes.size())});
      time_ns_ += kStepNs;
    }
  }

  const Fabric& fabric_;
  std::uint64_t time_ns_;
  const std::function<void(const Record&)>& write_;
  std::vector<bool> is_known_;
  std::deque<Path> queue_;
  std::uint64_t transaction_ = 0;
};

}  // namespace

void write_sweep(const Fabric& fabric, std::uint64_t start_ns,
                 const std::function<void(const Record&)>& write) {
  if (!fabric.origin) throw InputError("the plan has no switch and no cable to start from");
  SweepWriter(fabric, start_ns, write).run(*fabric.origin);
}

}  // namespace ibscope::fabric
