#pragma once

#include <deque>
#include <map>

#include "rdma/backend.hpp"
#include "rdma/network/wire.hpp"

namespace ibscope::sim::network {

class Hca;
class QueuePair;

// The half of a reliable connection that sends requests, and sends them again.
class Requester {
 public:
  Requester(QueuePair& qp, Psn first);

  void post(const rdma::Work& work);
  Wire produce();
  void receive(const Arrival& response);
  void flush();

 private:
  struct Entry {
    rdma::Work work;
    Psn first;
    Psn end;
  };

  [[nodiscard]] bool asks_for_answer(const Entry& entry) const;
  Wire request(const Entry& entry);
  void take_data(const Arrival& response, Psn psn);
  bool acknowledge(Psn before);
  void advance(Psn to);
  void go_back();
  void retry();
  void wait_for_receiver(std::uint8_t code);
  void fail(rdma::Outcome outcome);
  void watch();

  QueuePair& qp_;
  std::deque<Entry> entries_;
  Psn acknowledged_;  // All before it
  Psn awaited_;       // An answer was asked for all before it. Only that can time out
  Psn next_;
  Psn furthest_;  // Nothing from here on was ever sent
  Psn end_;
  std::uint8_t retries_ = 0;  // Since the last progress
  std::uint8_t rnr_retries_ = 0;
  Timer timeout_;
  Timer rnr_wait_;
};

// The half that carries requests out, once each and in order.
class Responder {
 public:
  explicit Responder(QueuePair& qp);

  void start(Psn first) { expected_ = first; }
  void post(const rdma::Work& work) { receives_.push_back(work); }
  Wire produce();
  void receive(const Arrival& request);
  void receive_datagram(const Arrival& datagram);
  void flush();
  // Gives the adapter the ACKs and NAKs that still wait, so that they come before a disconnect.
  void hand_over();

 private:
  struct Span {
    std::uint64_t address = 0;
    std::uint32_t key = 0;
    std::uint32_t bytes = 0;
  };
  struct Response {
    std::uint8_t opcode;  // For a read, that of its first packet
    Psn psn;
    std::uint32_t msn;
    std::uint8_t syndrome = syndrome::kAck;
    std::uint64_t original = 0;
    Span rest;  // Of a read
  };

  void repeat(const Arrival& request, Psn psn);
  // Each gives the syndrome.
  std::uint8_t take_send(const Arrival& request);
  std::uint8_t take_write(const Arrival& request);
  std::uint8_t take_read(const Arrival& request, Psn psn);
  std::uint8_t take_atomic(const Arrival& request);
  void end_receive(rdma::Outcome outcome, const Arrival& last);
  void queue(const Response& response);
  void acknowledge();

  QueuePair& qp_;
  std::deque<rdma::Work> receives_;
  std::deque<Response> responses_;
  std::map<Psn, Response> atomics_;  // The latest, for a request that comes again
  Psn expected_ = 0;
  std::uint32_t msn_ = 0;
  bool has_refused_ = false;  // One NAK is enough until the right PSN comes
  Span target_;
  std::uint32_t taken_ = 0;  // Of the present message
  Timer coalescing_;
};

class QueuePair final : public rdma::Endpoint {
 public:
  QueuePair(Hca& owner, const rdma::Zone& domain, rdma::Id own_id,
            const rdma::EndpointOptions& chosen);
  ~QueuePair() override;

  void connect(const std::string& address, std::uint16_t port, const std::string& data) override;
  void accept(rdma::Request& request, const std::string& data) override;
  void disconnect() override;
  void post(const rdma::Work& work) override;
  [[nodiscard]] rdma::DatagramAddress address() const override;

  void start(std::uint16_t lid, std::uint32_t remote_qp, Psn remote_psn, std::uint32_t path_mtu);
  // Empty if it has nothing to send. It is asked again only after wake().
  Wire produce();
  void wake();
  void receive(const Arrival& packet);
  // To the error state, in which all work is flushed.
  void halt();
  void complete(const rdma::Work& work, rdma::Outcome outcome, std::uint32_t bytes = 0,
                std::optional<std::uint32_t> immediate = {});

  Hca& hca;
  const rdma::Zone& zone;
  const rdma::Id id;
  const rdma::EndpointOptions options;
  const std::uint32_t number;
  const Psn first_psn;
  Route route;
  std::uint32_t mtu;

 private:
  enum class State : std::uint8_t { kInit, kReady, kError };

  Wire produce_datagram();

  State state_;
  Requester requester_;
  Responder responder_;
  std::deque<rdma::Work> datagrams_;
  Psn datagram_psn_;
};

}  // namespace ibscope::sim::network
