#include "fabric/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "fabric/rates.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/attributes.hpp"
#include "ibscope/protocol/constants.hpp"

namespace ibscope::fabric {
namespace {

using namespace protocol;

constexpr std::size_t kMostPlaces = 4'000'000;
constexpr std::uint64_t kMostWaiting = 1'000'000;
// The keys of places: a child's holds its parent and two ports.
constexpr std::uint64_t kSenderKey = std::uint64_t{1} << 62;
constexpr std::uint64_t kLidKey = std::uint64_t{1} << 63;

bool is_of_interest(std::uint32_t attribute) {
  constexpr std::array<std::uint32_t, 6> kWanted{IB_ATTR_NODE_INFO,     IB_ATTR_NODE_DESC,
                                                 IB_ATTR_PORT_INFO,     IB_ATTR_SWITCH_INFO,
                                                 IB_ATTR_LINEARFORWTBL, IB_ATTR_MLNX_EXT_PORT_INFO};
  return std::ranges::count(kWanted, attribute) != 0;
}

}  // namespace

Sweep::Sweep() { fabric_.lists_all_links = false; }

void Sweep::add(const Subject& subject) {
  const Bytes found = subject.layout.from(Header::kMad);
  if (found.size() < kMadPacketBytes || subject.record.errors != 0) return;
  const std::uint32_t management_class = read_field(found, kMadMgmtclass);
  const std::uint32_t attribute = read_field(found, kMadAttributeid);
  if ((management_class != mad::kSubnet && management_class != mad::kDirected) ||
      read_field(found, kMadMethod) != (kGetResponse) ||
      (read_field(found, kMadStatus) & ~mad::kDirectionBit) != 0 || !is_of_interest(attribute)) {
    return;
  }
  const auto place = place_of(subject, const_cast<std::uint8_t*>(found.data()));
  if (!place) return;
  Answer answer{
      static_cast<std::uint16_t>(attribute), read_field(found, kMadAttributemodifier), {}};
  std::ranges::copy(found.subspan(IB_SMP_DATA_OFFS, answer.data.size()), answer.data.begin());
  ++answers_;
  if (attribute == IB_ATTR_NODE_INFO) {
    identify(*place, Attribute(answer.data));
  } else if (const auto end = places_[*place].end) {
    apply(*end, answer);
  } else if (++waiting_ <= kMostWaiting) {
    places_[*place].waiting.push_back(answer);
  }
  while (!new_lids_.empty()) {
    const std::uint32_t lid = new_lids_.back();
    new_lids_.pop_back();
    if (place_by_key_.contains(kLidKey | lid) && lids_.contains(lid))
      settle(place_of_lid(lid), lids_[lid]);
  }
}

std::uint32_t Sweep::place_for(std::uint64_t key, std::optional<std::uint32_t> parent,
                               std::uint32_t exit) {
  const auto [entry, is_new] = place_by_key_.try_emplace(key, places_.size());
  if (!is_new) return entry->second;
  if (places_.size() == kMostPlaces)
    throw InputError(fmt::format("the limit is {} routes", kMostPlaces));
  places_.push_back({parent, exit});
  if (parent) places_[*parent].children.push_back(entry->second);
  return entry->second;
}

std::uint32_t Sweep::place_of_lid(std::uint32_t lid) {
  const std::uint32_t place = place_for(kLidKey | lid, {}, 0);
  if (const auto known = lids_.find(lid); known != lids_.end() && !places_[place].end)
    places_[place].end = known->second;
  return place;
}

std::optional<std::uint32_t> Sweep::place_of(const Subject& subject, std::uint8_t* mad) {
  const std::uint32_t lid = read_field(subject.layout.from(Header::kLrh), kLrhSlid);
  const bool has_lid = lid != 0 && lid <= kLastLid;
  if (mad_get_field(mad, 0, IB_MAD_MGMTCLASS_F) == mad::kSubnet)
    return has_lid ? std::optional(place_of_lid(lid)) : std::nullopt;
  const std::uint32_t hops = mad_get_field(mad, 0, IB_DRSMP_HOPCNT_F);
  const bool starts_by_lid = mad_get_field(mad, 0, IB_DRSMP_DRSLID_F) != kPermissiveLid;
  // Only on the part that goes by LID does the LRH say where the directed part starts.
  if (hops > kMostHops || mad_get_field(mad, 0, IB_DRSMP_DRDLID_F) != kPermissiveLid ||
      (starts_by_lid && !has_lid))
    return std::nullopt;
  std::array<std::uint8_t, kMostHops + 1> out{};
  std::array<std::uint8_t, kMostHops + 1> back{};
  mad_get_array(mad, 0, IB_DRSMP_PATH_F, out.data());
  mad_get_array(mad, 0, IB_DRSMP_RPATH_F, back.data());
  std::uint32_t place =
      starts_by_lid ? place_of_lid(lid) : place_for(kSenderKey | subject.record.dir, {}, 0);
  // The way back tells the routes of different senders apart.
  for (std::uint32_t hop = 1; hop <= hops; ++hop)
    place = place_for(std::uint64_t{place} << 16 | out[hop] << 8 | back[hop], place, out[hop]);
  return place;
}

void Sweep::identify(std::uint32_t place, const Attribute& info) {
  if (place == first_place_.value_or(place) && std::exchange(has_moved_on_, false) && on_new_sweep)
    on_new_sweep();
  End end{.port = info.get(IB_NODE_LOCAL_PORT_F).value_or(0)};
  const std::uint64_t guid = info.get_guid(IB_NODE_GUID_F).value_or(0);
  const std::uint32_t type = info.get(IB_NODE_TYPE_F).value_or(0);
  const std::uint32_t ports = info.get(IB_NODE_NPORTS_F).value_or(0);
  if (const std::optional<std::string> refusal =
          end.port > ports ? fmt::format("a node of {} ports answers on port {}", ports, end.port)
                           : fabric_.why_not_add(guid, type, ports)) {
    if (refused_++ == 0) first_refusal_ = *refusal;
    forget_beyond(place);
    places_[place].end.reset();
    return;
  }
  end.node = fabric_.add(guid, type, ports);
  has_moved_on_ |= first_place_.value_or(place) != place;
  first_place_ = first_place_.value_or(place);
  histories_.resize(fabric_.nodes.size());
  histories_[end.node].answered = answers_;
  Node& node = fabric_.nodes[end.node];
  node.info = info;
  node.ports[node.is_switch ? 0 : end.port].guid = info.get_guid(IB_NODE_PORT_GUID_F);
  settle(place, end);
}

void Sweep::settle(std::uint32_t place, End end) {
  const auto before = std::exchange(places_[place].end, end);
  if (before && before->node != end.node) forget_beyond(place);
  join(places_[place]);
  if (!before) {
    for (const std::uint32_t child : places_[place].children) join(places_[child]);
  }
  waiting_ -= places_[place].waiting.size();
  for (const Answer& answer : std::exchange(places_[place].waiting, {})) apply(end, answer);
}

void Sweep::forget_beyond(std::uint32_t place) {
  for (const std::uint32_t child : places_[place].children) {
    if (std::exchange(places_[child].end, {})) forget_beyond(child);
  }
}

void Sweep::join(const Place& child) {
  const auto parent = child.parent ? places_[*child.parent].end : std::nullopt;
  if (!parent || !child.end || child.end->port == 0) return;
  const End exit{parent->node, child.exit};
  if (exit.port == 0 || exit.port > fabric_.nodes[exit.node].last_port() || exit == *child.end ||
      fabric_.at(exit).remote == child.end) {
    return;
  }
  for (const End end : {exit, *child.end}) {
    cut(end);
    // What it said while it was down is out of date.
    if (fabric_.is_down(end)) fabric_.at(end).info = {};
  }
  fabric_.link(exit, *child.end);
}

void Sweep::cut(End end) {
  const auto remote = fabric_.at(end).remote;
  if (!remote) return;
  histories_[end.node].cut = histories_[remote->node].cut = answers_;
  fabric_.unlink(end);
}

void Sweep::apply(End end, const Answer& answer) {
  Node& node = fabric_.nodes[end.node];
  histories_[end.node].answered = answers_;
  // For an adapter, 0 is the port that was reached.
  const std::uint32_t asked = answer.modifier & UINT8_MAX;
  const End port{end.node, asked == 0 && !node.is_switch ? end.port : asked};
  if (answer.attribute == IB_ATTR_NODE_DESC) {
    const auto* const text = reinterpret_cast<const char*>(answer.data.data());
    node.description.emplace(text, strnlen(text, answer.data.size()));
  } else if (answer.attribute == IB_ATTR_SWITCH_INFO) {
    if (node.is_switch) node.switch_info = Attribute(answer.data);
  } else if (answer.attribute == IB_ATTR_LINEARFORWTBL) {
    if (node.is_switch && answer.modifier <= kLastLid / answer.data.size())
      node.forwarding[answer.modifier] = answer.data;
  } else if (port.port > node.last_port()) {
    return;
  } else if (answer.attribute == IB_ATTR_PORT_INFO) {
    take_port(port, Attribute(answer.data));
  } else {
    fabric_.at(port).is_fdr10 = is_fdr10(Attribute(answer.data));
  }
}

void Sweep::take_port(End end, const Attribute& info) {
  const bool is_down = info.get(IB_PORT_STATE_F) == kPortDown;
  const bool is_switch = fabric_.nodes[end.node].is_switch;
  const std::uint32_t old_lid = fabric_.at(end).info.get(IB_PORT_LID_F).value_or(0);
  fabric_.at(end).info = info;
  if (is_down) cut(end);
  if (is_switch ? end.port != 0 : is_down) return;
  const std::uint32_t lid = info.get(IB_PORT_LID_F).value_or(0);
  if (lids_.contains(old_lid) && lids_[old_lid] == end) lids_.erase(old_lid);
  if (lid == 0 || lid > kLastLid) return;
  for (std::uint32_t more = 0; more < 1U << info.get(IB_PORT_LMC_F).value_or(0); ++more)
    lids_[lid + more] = end;
  if (lid != old_lid) new_lids_.push_back(lid);
}

const std::string* Sweep::description_of(std::uint32_t lid) const {
  const auto found = lids_.find(lid);
  if (found == lids_.end()) return nullptr;
  const auto& description = fabric_.nodes[found->second.node].description;
  return description ? &*description : nullptr;
}

void Sweep::finish(Fabric& fabric) const {
  for (const std::uint64_t dir : {1, 0}) {
    const auto sender = place_by_key_.find(kSenderKey | dir);
    if (sender == place_by_key_.end()) continue;
    const Place& root = places_[sender->second];
    fabric.origin = root.end;
    fabric.first_hop = root.children.size() == 1 ? places_[root.children[0]].end : std::nullopt;
  }
  // A part is gone if none of its nodes has answered since it lost a link.
  std::vector<bool> kept(fabric.nodes.size());
  std::vector<bool> seen(fabric.nodes.size());
  for (std::uint32_t first = 0; first < seen.size(); ++first) {
    if (seen[first]) continue;
    seen[first] = true;
    std::vector part{first};
    History latest;
    for (std::size_t i = 0; i < part.size(); ++i) {
      latest = {std::max(latest.answered, histories_[part[i]].answered),
                std::max(latest.cut, histories_[part[i]].cut)};
      for (const Port& port : fabric.nodes[part[i]].ports) {
        if (!port.remote || seen[port.remote->node]) continue;
        seen[port.remote->node] = true;
        part.push_back(port.remote->node);
      }
    }
    for (const std::uint32_t node : part) kept[node] = latest.answered >= latest.cut;
  }
  fabric.keep_only(kept);
  if (waiting_ != 0)
    fabric.notices.push_back(fmt::format(
        "{} answers are left out, since the trace has no NodeInfo for their routes", waiting_));
  if (refused_ != 0)
    fabric.notices.push_back(fmt::format("{} NodeInfo answers are left out, the first because {}",
                                         refused_, first_refusal_));
}

Fabric Sweep::result() const& {
  Fabric copy = fabric_;
  finish(copy);
  return copy;
}

Fabric Sweep::result() && {
  finish(fabric_);
  return std::move(fabric_);
}

}  // namespace ibscope::fabric
