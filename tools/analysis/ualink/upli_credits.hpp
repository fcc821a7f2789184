#pragma once

#include "analysis/context.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::analysis {

// A beat of UPLI or a credit return, and what it leaves in its account.
struct UpliCredit {
  // The last is for frames that lack the signals to tell.
  static constexpr std::array<std::string_view, 6> kAccountNames{"vc0", "vc1",  "vc2",
                                                                 "vc3", "pool", "any"};
  static constexpr std::uint8_t kPool = 4;
  static constexpr std::uint8_t kAny = 5;

  upli::Channel channel = upli::Channel::kRequest;
  std::uint8_t port = 0;
  std::uint8_t account = 0;
  bool is_counted = false;  // No change so far was missed
  bool is_known = false;    // Otherwise `left` is off by what there was at first
  std::int32_t change = 0;
  std::int64_t left = 0;
};

// For a Listener that wants to hear of them too.
class UpliCreditListener {
 public:
  virtual ~UpliCreditListener() = default;
  virtual void upli_credit(const UpliCredit& credit) = 0;
};

// Follows the credits of UPLI's channels: what was returned, against the beats that were sent.
class UpliCredits {
 public:
  explicit UpliCredits(Context& context)
      : context_(context), listener_(dynamic_cast<UpliCreditListener*>(&context.listener)) {}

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
  UpliCreditListener* listener_;  // May be null
  std::array<Balances, upli::kChannels.size()> channels_;
  std::optional<std::uint64_t> cycle_;
  std::vector<UpliCredit> returns_;  // Of that cycle
  bool has_lost_count_ = false;
};

}  // namespace ibscope::analysis
