#include "analysis/upli/upli_credits.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {
namespace {

std::uint8_t account_of(const upli::Frame& frame) {
  if (frame.get(upli::kPool) == 1U) return UpliCredit::kPool;
  return static_cast<std::uint8_t>(frame.get(upli::kVc).value_or(UpliCredit::kAny));
}

// A signal that is not connected rules out nothing.
bool may_pay(const upli::Frame& beat, std::uint8_t port, std::uint8_t account) {
  if (beat.get(upli::kPort).value_or(port) != port) return false;
  if (account == UpliCredit::kAny) return true;
  if (account == UpliCredit::kPool) return beat.get(upli::kPool) != 0U;
  return beat.get(upli::kPool) != 1U && beat.get(upli::kVc).value_or(account) == account;
}

}  // namespace

void UpliCredits::add(const protocol::Subject& subject) {
  const upli::Frame frame(subject.record.bytes);
  if (!frame.get(upli::kCycle) || (frame.is_credit() && subject.record.errors != 0)) forget();
  Balances& balances = channels_[static_cast<std::size_t>(frame.channel())];
  if (!balances.began_with_return) balances.began_with_return = frame.is_credit();
  UpliCredit credit{.channel = frame.channel(),
                    .port = static_cast<std::uint8_t>(frame.get(upli::kPort).value_or(0)),
                    .account = account_of(frame),
                    .is_known = !has_lost_count_ && balances.began_with_return == true};
  if (frame.is_credit()) {
    credit.change = static_cast<std::int32_t>(frame.get(upli::kNum).value_or(0)) + 1;
  } else {
    spend(subject, balances, credit);
  }
  credit.left = balances.left[credit.port][credit.account] += credit.change;
  context_.listener.upli_credit(credit);
}

void UpliCredits::spend(const protocol::Subject& subject, Balances& balances, UpliCredit& credit) {
  credit.change = -1;
  if (!credit.is_known) return;
  context_.count(Rule::kCreditOverrun);
  const upli::Frame frame(subject.record.bytes);
  for (std::uint8_t port = 0; port < upli::kPorts; ++port) {
    for (std::uint8_t account = 0; account <= UpliCredit::kAny; ++account) {
      if (balances.left[port][account] <= 0 || !may_pay(frame, port, account)) continue;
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
