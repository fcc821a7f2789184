#include <algorithm>

#include "rdma/network/hca.hpp"
#include "rdma/network/queue_pair.hpp"

namespace ibscope::sim::network {
namespace {

using namespace protocol;

// Packets that may be unacknowledged. It bounds the queues of a switch.
constexpr Psn kWindow = 64;
constexpr Psn kPacketsPerAckRequest = 16;

// The codes count in tens of microseconds: 1, 2, 3, 4, 6, 8, 12 and so on, with 0 as the last.
std::uint64_t rnr_wait_ns(std::uint8_t code) {
  const unsigned step = code == 0 ? 32 : code;
  return step == 1 ? 10'000 : (std::uint64_t{10'000} * (2 + step % 2)) << (step / 2 - 1);
}

}  // namespace

Requester::Requester(QueuePair& qp, Psn first)
    : qp_(qp),
      acknowledged_(first),
      awaited_(first),
      next_(first),
      furthest_(first),
      end_(first),
      timeout_(qp.hca.clock, [this] { retry(); }),
      rnr_wait_(qp.hca.clock, [this] { qp_.wake(); }) {}

void Requester::post(const rdma::Work& work) {
  const Psn first = end_;
  end_ += packets_of(work.memory.size(), qp_.mtu);
  entries_.push_back({work, first, end_});
}

Wire Requester::produce() {
  if (next_ == end_ || rnr_wait_.runs()) return {};
  const auto entry = std::ranges::upper_bound(entries_, next_, {}, &Entry::end);
  // A read takes many PSNs with one packet.
  if (entry->work.fetches() ? entry - entries_.begin() >= rdma::kMostReads
                            : next_ - acknowledged_ >= kWindow) {
    return {};
  }
  const bool asks = asks_for_answer(*entry);
  Wire packet = request(*entry);
  next_ = entry->work.fetches() ? entry->end : next_ + 1;
  furthest_ = std::max(furthest_, next_);
  if (asks) awaited_ = next_;
  if (asks && !timeout_.runs()) watch();
  return packet;
}

bool Requester::asks_for_answer(const Entry& entry) const {
  return entry.work.fetches() || next_ + 1 == entry.end ||
         (next_ + 1 - entry.first) % kPacketsPerAckRequest == 0;
}

Wire Requester::request(const Entry& entry) {
  const rdma::Work& work = entry.work;
  const Psn index = next_ - entry.first;
  const rdma::Memory rest = work.memory.subspan(index * qp_.mtu);
  if (work.is_atomic()) {
    auto builder = start_packet(
        qp_.route, work.operation == rdma::Operation::kFetchAdd ? kRcFetchAdd : kRcCompareSwap,
        next_);
    builder.set(kAtomicethVa, work.remote_address).set(kAtomicethRKey, work.remote_key);
    builder.set(kAtomicethSwapdt, work.operand).set(kAtomicethCmpdt, work.compare);
    return builder.set(kBthA, 1).seal();
  }
  const bool ends = work.fetches() || next_ + 1 == entry.end;
  const Opcodes& opcodes = work.operation == rdma::Operation::kSend ? kSends : kWrites;
  auto builder = work.fetches() ? start_packet(qp_.route, kRcRdmaReadRequest, next_)
                                : start_packet(qp_.route, opcodes.at(index == 0, ends), next_,
                                               ends ? rest : rest.first(qp_.mtu),
                                               ends ? work.immediate : std::nullopt);
  builder.set(kRethVa, work.remote_address + index * qp_.mtu).set(kRethRKey, work.remote_key);
  builder.set(kRethDmalen, rest.size());
  return builder.set(kBthA, asks_for_answer(entry)).seal();
}

void Requester::receive(const Arrival& response) {
  const Psn psn = response.psn_near(acknowledged_);
  if (psn < acknowledged_ || psn >= furthest_) return;
  const auto code = static_cast<std::uint8_t>(response.get(kAethSyndrome));
  const bool has_data = response.opcode() != kRcAcknowledge;
  if (!acknowledge(has_data || code >= syndrome::kRnr ? psn : psn + 1)) {
    // A response with data was lost. All that follow it show that, and one retry is enough.
    if (retries_ == 0) retry();
  } else if (has_data) {
    take_data(response, psn);
  } else if (code == syndrome::kSequence) {
    retry();
  } else if (code > syndrome::kSequence) {
    fail(code == syndrome::kRemoteAccess ? rdma::Outcome::kRemoteAccess
                                         : rdma::Outcome::kRemoteResponder);
  } else if (code >= syndrome::kRnr) {
    wait_for_receiver(code - syndrome::kRnr);
  }
}

// False if a read or an atomic before that PSN still lacks its data.
bool Requester::acknowledge(Psn before) {
  while (acknowledged_ < before) {
    if (entries_.front().work.fetches()) return false;
    advance(std::min(before, entries_.front().end));
  }
  return true;
}

void Requester::take_data(const Arrival& response, Psn psn) {
  const rdma::Work& work = entries_.front().work;
  const rdma::Memory rest = work.memory.subspan((psn - entries_.front().first) * qp_.mtu);
  if (work.is_atomic()) {
    store_little(rest.data(), response.get_wide(kAtomicackethOrigremdt));
  } else if (work.fetches() &&
             response.payload().size() == std::min<std::size_t>(rest.size(), qp_.mtu)) {
    std::ranges::copy(response.payload(), rest.begin());
  } else {
    return fail(rdma::Outcome::kBadResponse);
  }
  advance(psn + 1);
}

void Requester::advance(Psn to) {
  acknowledged_ = to;
  next_ = std::max(next_, to);
  retries_ = rnr_retries_ = 0;
  if (to == entries_.front().end) {
    qp_.complete(entries_.front().work, rdma::Outcome::kSuccess);
    entries_.pop_front();
  }
  acknowledged_ >= awaited_ ? timeout_.stop() : watch();
}

void Requester::watch() {
  timeout_.start(timeout_ns(qp_.options.ack_timeout.value_or(Hca::kUsualAckTimeout)));
}

void Requester::go_back() {
  next_ = awaited_ = acknowledged_;
  timeout_.stop();
}

void Requester::retry() {
  if (retries_++ == qp_.options.retries) return fail(rdma::Outcome::kTransport);
  go_back();
  qp_.wake();
}

void Requester::wait_for_receiver(std::uint8_t code) {
  if (qp_.options.rnr_retries != rdma::kForEver && rnr_retries_++ == qp_.options.rnr_retries)
    return fail(rdma::Outcome::kReceiverNotReady);
  go_back();
  retries_ = 0;
  rnr_wait_.start(rnr_wait_ns(code));
}

void Requester::fail(rdma::Outcome outcome) {
  qp_.complete(entries_.front().work, outcome);
  entries_.pop_front();
  qp_.halt();
}

void Requester::flush() {
  for (const Entry& entry : entries_) qp_.complete(entry.work, rdma::Outcome::kFlushed);
  entries_.clear();
  timeout_.stop();
  rnr_wait_.stop();
}

}  // namespace ibscope::sim::network
