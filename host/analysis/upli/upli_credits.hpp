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

 private:
  struct Balances {
    std::array<std::array<std::int64_t, UpliCredit::kAccountNames.size()>, upli::kPorts> left{};
    // Otherwise the first credits were agreed on in a way that the wires do not show.
    std::optional<bool> began_with_return;
  };

  void spend(const protocol::Subject& subject, Balances& balances, UpliCredit& credit);

  Context& context_;
  std::array<Balances, upli::kChannels.size()> channels_;
  bool has_lost_count_ = false;
};

}  // namespace ibscope::analysis
