#include <algorithm>

#include "rdma/network/hca.hpp"
#include "rdma/network/queue_pair.hpp"

namespace ibscope::sim::network {
namespace {

using namespace protocol;

// Requests that come within this time share one ACK.
constexpr std::uint64_t kCoalescingNs = 400;
constexpr rdma::Access kReading{false, true, false};
constexpr rdma::Access kWriting{false, false, true};
constexpr rdma::Access kUpdating{false, true, true};

}  // namespace

Responder::Responder(QueuePair& qp)
    : qp_(qp), coalescing_(qp.hca.clock, [this] { acknowledge(); }) {}

void Responder::receive(const Arrival& request) {
  const Psn psn = request.psn_near(expected_);
  if (psn < expected_) return repeat(request, psn);
  if (psn > expected_) {
    if (!std::exchange(has_refused_, true))
      queue({kRcAcknowledge, expected_, msn_, syndrome::kSequence});
    return;
  }
  const std::uint8_t opcode = request.opcode();
  const std::uint8_t code = kSends.has(opcode)             ? take_send(request)
                            : kWrites.has(opcode)          ? take_write(request)
                            : opcode == kRcRdmaReadRequest ? take_read(request, psn)
                                                           : take_atomic(request);
  has_refused_ = code != syndrome::kAck;
  if (has_refused_) {
    if (code >= syndrome::kSequence) qp_.halt();
    return queue({kRcAcknowledge, psn, msn_, code});
  }
  expected_ += opcode == kRcRdmaReadRequest ? packets_of(request.get(kRethDmalen), qp_.mtu) : 1;
  if (kOpcodes[opcode].payload && request.get(kBthA) != 0 && !coalescing_.runs())
    coalescing_.start(kCoalescingNs);
}

void Responder::repeat(const Arrival& request, Psn psn) {
  if (request.opcode() == kRcRdmaReadRequest) {
    // The requester has gone back, and will ask for the later ones again.
    std::erase_if(responses_, [psn](const Response& response) {
      return response.psn >= psn && response.syndrome == syndrome::kAck;
    });
    take_read(request, psn);
  } else if (const auto known = atomics_.find(psn); known != atomics_.end()) {
    queue(known->second);
  } else if (request.get(kBthA) != 0 && !coalescing_.runs()) {
    coalescing_.start(kCoalescingNs);
  }
}

std::uint8_t Responder::take_send(const Arrival& request) {
  if (receives_.empty()) return syndrome::kRnr + qp_.options.rnr_timer;
  if (kSends.starts(request.opcode())) taken_ = 0;
  const rdma::Memory room = receives_.front().memory.subspan(taken_);
  if (request.payload().size() > room.size()) {
    end_receive(rdma::Outcome::kLocalLength, request);
    return syndrome::kInvalidRequest;
  }
  std::ranges::copy(request.payload(), room.begin());
  taken_ += static_cast<std::uint32_t>(request.payload().size());
  if (kSends.ends(request.opcode())) {
    ++msn_;
    end_receive(rdma::Outcome::kSuccess, request);
  }
  return syndrome::kAck;
}

std::uint8_t Responder::take_write(const Arrival& request) {
  if (kWrites.starts(request.opcode())) {
    target_ = {request.get_wide(kRethVa), request.get(kRethRKey), request.get(kRethDmalen)};
    taken_ = 0;
  }
  // For each packet, since the region may be freed meanwhile.
  const auto memory =
      qp_.hca.reach(qp_.zone, target_.key, target_.address, target_.bytes, kWriting);
  if (!memory) return syndrome::kRemoteAccess;
  if (request.payload().size() > target_.bytes - taken_) return syndrome::kInvalidRequest;
  if (request.immediate() && receives_.empty()) return syndrome::kRnr + qp_.options.rnr_timer;
  std::ranges::copy(request.payload(), memory->begin() + taken_);
  taken_ += static_cast<std::uint32_t>(request.payload().size());
  msn_ += kWrites.ends(request.opcode());
  if (request.immediate()) end_receive(rdma::Outcome::kSuccess, request);
  return syndrome::kAck;
}

std::uint8_t Responder::take_read(const Arrival& request, Psn psn) {
  const Span span{request.get_wide(kRethVa), request.get(kRethRKey), request.get(kRethDmalen)};
  if (!qp_.hca.reach(qp_.zone, span.key, span.address, span.bytes, kReading))
    return syndrome::kRemoteAccess;
  msn_ += psn == expected_;
  queue({.opcode = kReadResponses.first, .psn = psn, .msn = msn_, .rest = span});
  return syndrome::kAck;
}

std::uint8_t Responder::take_atomic(const Arrival& request) {
  const std::uint64_t address = request.get_wide(kAtomicethVa);
  if (address % rdma::kAtomicBytes != 0) return syndrome::kInvalidRequest;
  const auto memory =
      qp_.hca.reach(qp_.zone, request.get(kAtomicethRKey), address, rdma::kAtomicBytes, kUpdating);
  if (!memory) return syndrome::kRemoteAccess;
  const auto original = load_little<std::uint64_t>(memory->data());
  const std::uint64_t operand = request.get_wide(kAtomicethSwapdt);
  if (request.opcode() == kRcFetchAdd) {
    store_little(memory->data(), original + operand);
  } else if (original == request.get_wide(kAtomicethCmpdt)) {
    store_little(memory->data(), operand);
  }
  if (atomics_.size() == rdma::kMostReads) atomics_.erase(atomics_.begin());
  queue(atomics_[expected_] = {kRcAtomicAcknowledge, expected_, ++msn_, syndrome::kAck, original});
  return syndrome::kAck;
}

void Responder::receive_datagram(const Arrival& datagram) {
  if (receives_.empty() || datagram.get(kDethQKey) != rdma::kDatagramKey) return;
  const rdma::Memory room = receives_.front().memory;
  taken_ = static_cast<std::uint32_t>(datagram.payload().size());
  if (taken_ > room.size()) return end_receive(rdma::Outcome::kLocalLength, datagram);
  std::ranges::copy(datagram.payload(), room.begin());
  end_receive(rdma::Outcome::kSuccess, datagram);
}

void Responder::end_receive(rdma::Outcome outcome, const Arrival& last) {
  qp_.complete(receives_.front(), outcome, taken_, last.immediate());
  receives_.pop_front();
}

void Responder::acknowledge() { queue({kRcAcknowledge, expected_ - 1, msn_}); }

// A response acknowledges all before it, so an ACK that still waits is not needed.
void Responder::queue(const Response& response) {
  const bool is_latest = response.psn + 1 >= expected_;
  if (is_latest) coalescing_.stop();
  if (is_latest && !responses_.empty() && responses_.back().opcode == kRcAcknowledge &&
      responses_.back().syndrome == syndrome::kAck) {
    responses_.pop_back();
  }
  responses_.push_back(response);
  qp_.wake();
}

Wire Responder::produce() {
  if (responses_.empty()) return {};
  Response& waiting = responses_.front();
  Response now = waiting;
  Bytes payload;
  if (kReadResponses.has(now.opcode)) {
    const std::uint32_t bytes = std::min(now.rest.bytes, qp_.mtu);
    const auto memory = qp_.hca.reach(qp_.zone, now.rest.key, now.rest.address, bytes, kReading);
    if (!memory) {
      qp_.halt();
      responses_.assign(1, {kRcAcknowledge, now.psn, now.msn, syndrome::kRemoteAccess});
      return produce();
    }
    payload = *memory;
    now.opcode = kReadResponses.at(now.opcode == kReadResponses.first, bytes == now.rest.bytes);
    waiting.opcode = kReadResponses.middle;
    waiting.rest = {now.rest.address + bytes, now.rest.key, now.rest.bytes - bytes};
    ++waiting.psn;
  }
  if (waiting.rest.bytes == 0) responses_.pop_front();
  auto builder = start_packet(qp_.route, now.opcode, now.psn, payload);
  builder.set(kAethSyndrome, now.syndrome).set(kAethMsn, now.msn & kPsnMask);
  return builder.set(kAtomicackethOrigremdt, now.original).seal();
}

void Responder::hand_over() {
  std::erase_if(responses_,
                [](const Response& response) { return kReadResponses.has(response.opcode); });
  while (!responses_.empty()) qp_.hca.send(produce());
}

void Responder::flush() {
  // What was carried out is still acknowledged.
  if (coalescing_.runs()) acknowledge();
  for (const rdma::Work& work : receives_) qp_.complete(work, rdma::Outcome::kFlushed);
  receives_.clear();
}

}  // namespace ibscope::sim::network
