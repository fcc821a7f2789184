#pragma once

#include <memory>

#include "ualink/pod/transaction.hpp"

namespace ibscope::sim::pod {

// The open transactions of every port, by tag.
class Ledger {
 public:
  explicit Ledger(const Parameters& parameters)
      : parameters_(parameters), ports_(parameters.ports()) {}

  // Gives the request a tag. Its port must have one left.
  void open(Message& request, std::uint32_t on_switch, Completion done);
  void mark(const Message& message, std::uint32_t on_switch, Picoseconds time);
  void close(const Message& response, std::uint32_t on_switch);

  [[nodiscard]] std::size_t open_at(std::uint32_t port) const { return ports_[port].in_use; }

  Completion on_each;
  std::uint64_t opened = 0;
  std::uint64_t executed = 0;
  std::uint64_t answered = 0;  // With any status
  std::uint64_t strays = 0;    // Messages of no open transaction, or seen twice at one place

 private:
  struct Open {
    Transaction transaction;
    Completion done;
  };
  struct Tags {
    std::uint16_t next = 0;
    std::uint32_t in_use = 0;
    std::array<std::unique_ptr<Open>, kTags> open;
  };

  Tags& tags_of(const Message& message, std::uint32_t on_switch) {
    return ports_[parameters_.port(message.is_request() ? message.src : message.dst, on_switch)];
  }

  const Parameters& parameters_;
  std::vector<Tags> ports_;
};

}  // namespace ibscope::sim::pod
