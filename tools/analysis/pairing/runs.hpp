#pragma once

#include <array>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>

#include "analysis/context.hpp"
#include "analysis/pairing/run.hpp"

namespace ibscope::analysis {

// The present run of each flow, and which of them belong together. A packet names only the QP that
// it goes to, so without the CM's handshake that has to be worked out.
class Runs {
 public:
  // A new responder's rivals get so many packets to show up, before its partner is final.
  static constexpr std::uint64_t kLeastLookahead = 4096;

  explicit Runs(const Context& context) : context_(context) {}

  // The run that the packet goes on with, or a new one. A request may yet turn out to be a Restart.
  const std::shared_ptr<Run>& of(const Packet& packet, const Progress& now);
  // Returns the packet's number among the packets of connections.
  std::uint64_t add(const std::shared_ptr<Run>& run, const Packet& packet, const Progress& now);
  // Another program has its QP now, so its partner has ended too.
  void end(Run& run, const Progress& now);
  // As the CM has set them up at that frame.
  void name_partners(const FlowKey& out, const FlowKey& back, std::uint64_t frame);

  // Gives the hosts' runs their partners, by all that has been added. Runs that have been silent
  // since packet `silent_before` stay as they are from then on, unless their partner is open.
  void weigh(HostPair& hosts, const Progress& now, std::uint64_t silent_before = 0);
  // The likeliest so far, or null.
  Run* partner_of(Run& run, const Progress& now);

  [[nodiscard]] bool knows(const FlowKey& key) const { return runs_.contains(key); }
  [[nodiscard]] std::uint64_t packets() const { return packets_; }
  [[nodiscard]] std::size_t size() const { return runs_.size(); }
  void clear();

 private:
  std::shared_ptr<Run>& place_for(const Packet& packet);
  std::shared_ptr<Run> create(const FlowKey& key, std::uint64_t frame);
  bool responds_for_another_program(Run& run, const Packet& response, const Progress& now);
  void remember(const std::shared_ptr<Run>& run, const Packet& packet, const Progress& now);
  void forget_old_history(const Progress& now);

  const Context& context_;
  std::unordered_map<FlowKey, std::shared_ptr<Run>, FlowKey::Hash> runs_;
  // The places in `runs_` that were last asked for, by the low bits of their QP.
  std::array<std::shared_ptr<Run>*, 256> recent_{};
  std::map<std::tuple<Address, Address, Service>, HostPair> hosts_;
  std::uint64_t packets_ = 0;
  Progress generation_start_;
  std::size_t generation_size_ = 0;
};

}  // namespace ibscope::analysis
