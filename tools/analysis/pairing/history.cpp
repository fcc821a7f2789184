#include "analysis/pairing/history.hpp"

#include <algorithm>

#include "ibscope/protocol/constants.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

History::Response::Type type_of(const Packet& packet) {
  using enum History::Response::Type;
  if (packet.is_sequence_nak()) return kOutOfSequence;
  if (packet.refuses()) return kRefusal;
  if (packet.role.operation == Operation::kRead) return kRead;
  return packet.has(Header::kAtomicacketh) ? kAtomic : kAcknowledge;
}

}  // namespace

void History::add_request(const Packet& packet, const Progress& now) {
  Request* const previous = requests.empty() ? nullptr : &requests.back();
  const Psn psn = previous != nullptr ? unwrap(packet.psn(), previous->first) : packet.psn();
  Request request{
      .first = psn, .last = psn, .first_frame = now.frame, .first_ns = now.now_ns, .at = now};
  if (previous != nullptr) {
    const bool was_read = previous->operation == Operation::kRead;
    const Psn lowest_new =
        was_read ? previous->first + packets_for(previous->read_bytes.value_or(0), kLargestMtu)
                 : previous->last + 1;
    if (psn < lowest_new) {
      if (const Request* const known = at_or_before(psn))
        requests[known - requests.data()].retry_frame = now.frame;
      return;
    }
    const bool has_hole =
        psn > previous->last + 1 || (was_read && previous->at.losses != now.losses);
    previous->last = std::min(previous->last, psn - 1);
    request.messages = previous->messages;
    request.holes = previous->holes + has_hole;
    if (!has_hole && !previous->ends && !previous->wants_answer && !packet.role.starts) {
      request.first = previous->first;
      request.first_frame = previous->first_frame;
      request.first_ns = previous->first_ns;
      requests.pop_back();
    }
  }
  request.operation = packet.role.operation;
  request.ends = packet.role.ends;
  request.messages += request.ends;
  request.wants_answer = packet.wants_answer();
  if (request.operation == Operation::kRead) {
    request.read_bytes = packet.dma_length();
    request.last = psn + most_packets_for(request.read_bytes, kSmallestMtu) - 1;
  }
  requests.push_back(request);
}

void History::add_response(const Packet& packet, std::uint64_t watched_ns) {
  Response* const previous = responses.empty() ? nullptr : &responses.back();
  const Psn psn = previous != nullptr ? unwrap(packet.psn(), previous->last) : packet.psn();
  const std::uint32_t bytes = packet.subject.layout.payload_bytes();
  if (previous != nullptr && !previous->ends && !packet.role.starts && psn == previous->last + 1) {
    previous->last = psn;
    previous->end_ns = packet.time_ns();
    previous->bytes += bytes;
    previous->ends = packet.role.ends;
    return;
  }
  responses.push_back({psn, psn, packet.frame(), packet.time_ns(), packet.time_ns(), watched_ns,
                       packet.read(kAethMsn), bytes, type_of(packet), packet.role.starts,
                       packet.role.ends});
}

void History::forget_before(const Progress& then) {
  const std::uint64_t frame = then.frame;
  if (!requests.empty()) {
    requests.erase(requests.begin(),
                   std::partition_point(requests.begin(), requests.end() - 1,
                                        [frame](const auto& one) { return one.at.frame < frame; }));
  }
  std::erase_if(responses, [frame](const Response& one) { return one.frame < frame; });
  for (Response& one : responses)
    one.watched_ns = std::min(one.watched_ns, one.time_ns - std::min(one.time_ns, then.now_ns));
  requests.shrink_to_fit();
  responses.shrink_to_fit();
}

const History::Request* History::at_or_before(Psn psn) const {
  const auto after = std::ranges::upper_bound(requests, psn, {}, &Request::first);
  return after == requests.begin() ? nullptr : &*std::prev(after);
}

}  // namespace ibscope::analysis
