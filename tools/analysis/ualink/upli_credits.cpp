#include "analysis/ualink/upli_credits.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {
namespace {

std::uint8_t account_of(const upli::Frame& frame) {
  if (frame.get(upli::kPool) == 1U) return UpliCredit::kPool;
  return static_cast<std::uint8_t>(frame.get(upli::kVc).value_or(UpliCredit::kAny));
}

// A signal that is not connected rules out nothing.
bool may_pay(const upli::Frame& beat, std::uint8_t port, std::uint8_t account, bool lacks_pools) {
  if (beat.get(upli::kPort).value_or(port) != port) return false;
  if (account == UpliCredit::kAny || (lacks_pools && beat.get(upli::kPool) != 0U)) return true;
  if (account == UpliCredit::kPool) return beat.get(upli::kPool) != 0U;
  return beat.get(upli::kPool) != 1U && beat.get(upli::kVc).value_or(account) == account;
}

}  // namespace

void UpliCredits::add(const protocol::Subject& subject) {
  const upli::Frame frame(subject.record.bytes);
  const auto cycle = frame.get(upli::kCycle);
  if (!cycle || (frame.is_credit() && subject.record.errors != 0)) forget();
  if (std::exchange(cycle_, cycle) != cycle ||
      returns_.size() == upli::kChannels.size() * upli::kPorts)
    end_cycle();
  UpliCredit credit{.channel = frame.channel(),
                    .port = static_cast<std::uint8_t>(frame.get(upli::kPort).value_or(0)),
                    .account = account_of(frame)};
  Balances& balances = channels_[static_cast<std::size_t>(frame.channel())];
  if (frame.is_credit()) {
    balances.lacks_counts |= !frame.get(upli::kNum);
    balances.lacks_pools |= !frame.get(upli::kPool);
    credit.change = static_cast<std::int32_t>(frame.get(upli::kNum).value_or(0)) + 1;
    return returns_.push_back(credit);
  }
  credit.change = -1;
  spend(subject, balances, credit);
  book(credit);
}

void UpliCredits::end_cycle() {
  for (UpliCredit& credit : returns_) book(credit);
  returns_.clear();
}

void UpliCredits::book(UpliCredit& credit) {
  Balances& balances = channels_[static_cast<std::size_t>(credit.channel)];
  if (!balances.began_with_return) balances.began_with_return = credit.change > 0;
  credit.is_counted = !has_lost_count_ && !balances.lacks_counts;
  credit.is_known = credit.is_counted && balances.began_with_return == true;
  credit.left = balances.left[credit.port][credit.account] += credit.change;
  if (listener_ != nullptr) listener_->upli_credit(credit);
}

void UpliCredits::spend(const protocol::Subject& subject, Balances& balances, UpliCredit& credit) {
  if (has_lost_count_ || balances.lacks_counts || balances.began_with_return != true) {
    return context_.cannot_check(
        Rule::kCreditOverrun, has_lost_count_ ? "credits cannot be counted after a gap, an X or a Z"
                              : balances.lacks_counts
                                  ? "the credit returns have no signal for their number"
                                  : "no credit was returned before the first beat, or the waveform "
                                    "lacks the credit signals");
  }
  context_.count(Rule::kCreditOverrun);
  const upli::Frame frame(subject.record.bytes);
  for (std::uint8_t port = 0; port < upli::kPorts; ++port) {
    for (std::uint8_t account = 0; account <= UpliCredit::kAny; ++account) {
      if (balances.left[port][account] <= 0 || !may_pay(frame, port, account, balances.lacks_pools))
        continue;
      credit.port = port;
      credit.account = account;
      return;
    }
  }
  context_.listener.finding({Rule::kCreditOverrun, subject.frame, subject.record.time_ns,
                             fmt::format("a beat on the {} channel had no credit (port {}, {})",
                                         upli::info(credit.channel).name, credit.port,
                                         UpliCredit::kAccountNames[credit.account])});
}

}  // namespace ibscope::analysis
