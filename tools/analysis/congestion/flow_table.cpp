#include "analysis/congestion/flow_table.hpp"

namespace ibscope::analysis {

// A notification does not say which service its QP has, so the keys all have the same.
FlowTable::Entry& FlowTable::entry_for(const Address& src, const Endpoint& dst) {
  const FlowKey key{dst, src};
  const auto [place, is_new] = entries_.try_emplace(key);
  if (is_new) place->second = {key, &paths_[{src, dst.address}], &paths_[{dst.address, src}]};
  return place->second;
}

FlowTable::Entry& FlowTable::add(const Packet& packet, const Run* run, bool is_marked) {
  Entry& entry = entry_for(packet.src.address, packet.dst);
  entry.path->has_sent = true;
  // Another program may use the QP's number with another peer.
  if (run != nullptr && entry.run != run->id && std::exchange(entry.run, run->id) != 0) {
    if (entry.back != nullptr && entry.back->back == &entry) set_back(*entry.back, nullptr);
    set_back(entry, nullptr);
  }
  if (packet.role.operation != Operation::kAcknowledge && !std::exchange(entry.has_data, true)) {
    entry.began_unmarked = !is_marked;
    set_back(entry, entry.back);
  }
  const bool is_paired =
      run != nullptr ? run->partner && !run->is_open() : packet.src.qp.has_value();
  if (!is_paired) return entry;
  const Endpoint& sender = run != nullptr && run->partner ? run->partner->key.dst : packet.src;
  if (entry.back == nullptr || entry.back->key.dst != sender)
    set_back(entry, &entry_for(packet.dst.address, sender));
  if (entry.back->back != &entry) set_back(*entry.back, &entry);
  return entry;
}

void FlowTable::guess_back(Entry& notifying) {
  const std::set<Entry*>& candidates = notifying.path_back->unpaired;
  if (candidates.size() != 1) return;
  Entry& only = **candidates.begin();
  set_back(only, &notifying);
  set_back(notifying, &only);
}

void FlowTable::set_back(Entry& entry, Entry* back) {
  entry.back = back;
  if (back == nullptr && entry.has_data) {
    entry.path->unpaired.insert(&entry);
  } else {
    entry.path->unpaired.erase(&entry);
  }
}

}  // namespace ibscope::analysis
