#pragma once

#include "analysis/context.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::analysis {

// Follows the credits of UPLI's channels: what was returned, against the beats that were sent.
class UpliCredits {
 public:
  explicit UpliCredits(Context& context) : context_(context) {}

  void add(const protocol::Subject& subject);
  // No later frame says how many there are, so it is for good.
  void forget() { has_lost_count_ = true; }
  // A credit can be spent from the cycle after its return.
  void end_cycle();

 private:
  struct Balances {
    std::array<std::array<std::int64_t, UpliCredit::kAccountNames.size()>, upli::kPorts> left{};
    // Otherwise the first credits were agreed on in a way that the wires do not show.
    std::optional<bool> began_with_return;
    bool lacks_counts = false;
    bool lacks_pools = false;
  };

  void book(UpliCredit& credit);
  void spend(const protocol::Subject& subject, Balances& balances, UpliCredit& credit);

  Context& context_;
  std::array<Balances, upli::kChannels.size()> channels_;
  std::optional<std::uint64_t> cycle_;
  std::vector<UpliCredit> returns_;  // Of that cycle
  bool has_lost_count_ = false;
};

}  // namespace ibscope::analysis
