#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// A mark has the receiver's QP, and its notification has the sender's. This table knows which flow
// goes back for which, and holds what each is waiting for.
class FlowTable {
 public:
  struct Entry;

  // All that one address sends to another.
  struct Path {
    bool has_sent = false;
    std::set<Entry*> unpaired;  // Flows with data, whose way back is unknown
    // Of the latest notification about this path that could be for any of those.
    std::optional<std::uint64_t> stray_ns;
  };

  // A mark that no notification has followed yet.
  struct OpenMark {
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
  };

  // The packets from one address to one QP.
  struct Entry {
    FlowKey key;
    Path* path = nullptr;
    Path* path_back = nullptr;
    Entry* back = nullptr;
    std::uint64_t run = 0;
    bool has_data = false;
    bool began_unmarked = false;

    std::optional<OpenMark> oldest_mark;
    std::uint64_t open_marks = 0;  // Those that need an answer, since the oldest
    std::optional<std::uint64_t> notified_ns;
    std::optional<std::uint64_t> uncopied_cnp_ns;  // Of a CNP in this flow, until its copy comes
  };

  // Takes a packet whose pairing is decided. A datagram has no run.
  Entry& add(const Packet& packet, const Run* run, bool is_marked);
  Entry& entry_for(const Address& src, const Endpoint& dst);
  // Without ACKs nothing pairs the QPs. But if only one flow lacks its way back, it is this one.
  static void guess_back(Entry& notifying);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  static void set_back(Entry& entry, Entry* back);

  std::unordered_map<FlowKey, Entry, FlowKey::Hash> entries_;
  std::map<std::pair<Address, Address>, Path> paths_;
};

}  // namespace ibscope::analysis
