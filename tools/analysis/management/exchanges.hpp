#pragma once

#include <list>
#include <map>
#include <memory>

#include "analysis/context.hpp"
#include "analysis/management/rmpp.hpp"

namespace ibscope::analysis {

// A MAD and all that answers it.
struct Exchange {
  struct Key {
    // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `!= 0` for a pointer.
    std::strong_ordering operator<=>(const Key&) const = default;

    std::uint32_t id = 0;    // The low half of the transaction's, or the CM's for the connection
    std::uint32_t kind = 0;  // The class, and for the CM the attribute that begins the exchange
    Address requester;
    std::uint32_t agent = 0;  // The high half
  };

  Key key;
  Row row;
  Row sa_row;  // Only its place counts
  bool is_sa = false;
  bool has_request = true;
  std::string_view lacks;  // What is still due, as the status that it would leave; empty if nothing
  bool answer_is_optional = false;
  Wait wait;
  std::vector<std::uint8_t> request;
  RmppTransfer transfer;
  std::shared_ptr<Connection> connection;
};

// Holds the exchanges that are under way, and makes rows of them.
class Exchanges {
 public:
  explicit Exchanges(Context& context) : context_(context) {}

  Exchange* find(const Exchange::Key& key);
  // Linux fills in the agent after a tool has sent the MAD, so a tool's own log has it only in the
  // answer.
  Exchange* find_asker(const Exchange::Key& key, const Packet& answer);
  // It closes one that has the same key.
  Exchange& open(const Exchange::Key& key, const Packet& packet);
  // For an answer to a request that was not seen.
  Exchange& open_orphan(const Exchange::Key& key, const Packet& packet);
  void asked(Exchange& exchange, const Packet& packet) const;
  void asked_again(Exchange& exchange, const Packet& packet) const;
  void answered(Exchange& exchange, const Packet& packet);
  // False if there is no room for it.
  bool add_segment(Exchange& exchange, Bytes mad);

  void close(Exchange& exchange);
  void close_all();

 private:
  Context& context_;
  std::list<Exchange> by_age_;
  std::map<Exchange::Key, std::list<Exchange>::iterator> by_key_;
  std::size_t segments_ = 0;
  Patience patience_;
};

}  // namespace ibscope::analysis
