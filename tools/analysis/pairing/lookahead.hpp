#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "analysis/copies.hpp"
#include "analysis/pairing/restart.hpp"
#include "analysis/pairing/runs.hpp"

namespace ibscope::analysis {

// Holds packets back until those that follow have shown whether each is a copy, which run it is
// part of, and which run is its partner. So the decoders behind it never have to take anything
// back. While nothing is in question, packets pass straight through.
class Lookahead {
 public:
  // Gets the packets in their order. The run is null for a datagram, for an unknown opcode, and if
  // no level of the transport is wanted.
  using Release = std::function<void(const Packet& packet, const Progress& at,
                                     const std::shared_ptr<Run>& run)>;

  Lookahead(const Context& context, const Copies& copies, Release release)
      : context_(context), copies_(copies), release_(std::move(release)), runs_(context) {}

  void add(const Packet& packet, const Progress& now);
  // Decides by what is known, and releases all packets.
  void flush(const Progress& now);

  Runs& runs() { return runs_; }

 private:
  // A packet with its own bytes. Its members refer to each other, so it stays where it is.
  struct Held {
    Held(const Packet& original, const Progress& now, std::size_t kept_bytes);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;

    [[nodiscard]] std::size_t size() const { return sizeof(Held) + bytes.size() + comment.size(); }

    std::vector<std::uint8_t> bytes;
    std::string comment;
    Record record;
    protocol::Subject subject;
    Packet packet;
    Progress at;
    std::shared_ptr<Run> run;
    std::uint64_t number = 0;  // Among the packets of connections
  };

  [[nodiscard]] bool has_run(const Packet& packet) const;
  Held& hold(const Packet& packet, const Progress& now);
  void advance(bool is_flush);
  bool find_run(Held& held, bool cannot_wait);
  std::optional<bool> hear_restart(Restart& restart, bool cannot_wait);
  void weigh(const Held& first, bool is_flush, bool is_full);

  const Context& context_;
  const Copies& copies_;
  Release release_;
  Runs runs_;
  std::deque<Held> held_;
  std::size_t held_bytes_ = 0;
  std::size_t with_run_ = 0;        // So many at the front of `held_` have been given their run
  std::optional<Restart> restart_;  // What the next one waits for
  std::size_t heard_ = 0;           // By `restart_`, of the packets after that one
  Progress now_;
  // Only SRP and a user's decoders read more of a payload than a row keeps.
  std::optional<bool> reads_payloads_;
};

}  // namespace ibscope::analysis
