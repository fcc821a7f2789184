#pragma once

#include <unordered_map>

#include "analysis/assignments.hpp"

namespace ibscope::analysis {

// Tells apart the hosts behind a router, which all have the router's LID. The first GID that is
// seen with a LID goes by that LID, since a host may send with a GRH or without. Any other GID goes
// by itself, and so does one that the user has named.
class RoutedHosts {
 public:
  explicit RoutedHosts(const Assignments& assignments) : assignments_(assignments) {}

  void resolve(Packet& packet) {
    using namespace protocol;
    if (!packet.has(Header::kGrh) || !packet.has(Header::kLrh)) return;
    const Bytes grh = packet.subject.layout.from(Header::kGrh);
    resolve(packet.src.address, Address::of(grh.subspan(kGrhSgid.bit / 8, kGrhSgid.bits / 8)));
    resolve(packet.dst.address, Address::of(grh.subspan(kGrhDgid.bit / 8, kGrhDgid.bits / 8)));
  }

 private:
  static constexpr std::uint64_t kFirstMulticastLid = 0xC000;

  void resolve(Address& lid, const Address& gid) {
    if (lid.low >= kFirstMulticastLid) return;
    if (first_gids_.try_emplace(lid.low, gid).first->second != gid || assignments_.names(gid))
      lid = gid;
  }

  const Assignments& assignments_;
  std::unordered_map<std::uint64_t, Address> first_gids_;
};

}  // namespace ibscope::analysis
