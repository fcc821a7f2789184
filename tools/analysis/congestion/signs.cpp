#include "analysis/congestion/signs.hpp"

#include "analysis/front_end.hpp"
#include "analysis/packet.hpp"

namespace ibscope::analysis {

bool is_marked(const protocol::Subject& subject) {
  const Bytes bth = subject.layout.from(protocol::Header::kBth);
  if (bth.empty() || is_cnp(protocol::read_field(bth, protocol::kBthOpcode))) return false;
  return protocol::read_field(bth, protocol::kBthFecn) != 0 ||
         (subject.record.is_roce() && front_end(subject.record.protocol).has_network_mark(subject));
}

bool is_notification(const protocol::Subject& subject) {
  const Bytes bth = subject.layout.from(protocol::Header::kBth);
  return is_cnp(protocol::read_field(bth, protocol::kBthOpcode)) ||
         protocol::read_field(bth, protocol::kBthBecn) != 0;
}

}  // namespace ibscope::analysis
