#include "ualink/pod/interface.hpp"

#include "ualink/pod/wires.hpp"

namespace ibscope::sim::pod {

using upli::Channel;

Interface::Interface(World& world, std::uint32_t port) : world_(world), port_(port) {
  for (Credits& channel : credits_) {
    channel.owed.fill(world.parameters.vc_credits);
    channel.owed[Loan::kPool] = world.parameters.pool_credits;
    channel.all_owed = kVcs * world.parameters.vc_credits + world.parameters.pool_credits;
  }
  wake();
}

void Interface::send(Message message) {
  Pipe& pipe = pipes_[message.is_request() ? 0 : message.channel == Channel::kReadResponse ? 1 : 2];
  ++pipe.queued;
  pipe.queues[message.vc].push_back(std::move(message));
  wake();
}

void Interface::release(const Message& message) {
  for (const Loan& loan : message.loans) {
    credits(loan.channel).owed[loan.account] += loan.beats;
    credits(loan.channel).all_owed += loan.beats;
  }
  wake();
}

void Interface::wake() {
  if (std::exchange(will_tick_, true)) return;
  world_.tick_at(std::max(next_edge_, divide_up(now(), world_.parameters.clock)), *this);
}

void Interface::tick(std::uint64_t edge) {
  will_tick_ = false;
  next_edge_ = edge + 1;
  wires_ = tap ? std::make_unique<Cycle>(Cycle{.time_ns = now() / kNs, .number = edge}) : nullptr;
  bool is_active = false;
  for (Pipe& pipe : pipes_) is_active |= send_beat(pipe);
  // Last, so that a credit can be spent in the cycle after its return.
  for (std::size_t channel = 0; channel < credits_.size(); ++channel)
    is_active |= return_credits(static_cast<Channel>(channel));
  if (!is_active) return;
  wake();
  if (wires_ && wires_->known.any()) tap(*wires_);
}

// A message starts only with credit for all its beats: its VC's, or else the pool's.
std::optional<std::array<Loan, 2>> Interface::loans_for(const Message& message) {
  const auto beats = static_cast<std::uint8_t>(message.data_beats());
  std::array<Loan, 2> loans{{{message.channel, message.vc, std::max<std::uint8_t>(beats, 1)}}};
  if (message.is_request())
    loans = {{{Channel::kRequest, message.vc, 1}, {Channel::kOrigData, message.vc, beats}}};
  for (Loan& loan : loans) {
    const Accounts& held = credits(loan.channel).held;
    if (held[loan.account] < loan.beats) loan.account = Loan::kPool;
    if (held[loan.account] < loan.beats) return std::nullopt;
  }
  return loans;
}

bool Interface::start(Pipe& pipe) {
  for (std::uint32_t i = 0; pipe.queued != 0 && i < kVcs; ++i) {
    pipe.turn = static_cast<std::uint8_t>((pipe.turn + 1) % kVcs);
    std::list<Message>& queue = pipe.queues[pipe.turn];
    const auto loans = queue.empty() ? std::nullopt : loans_for(queue.front());
    if (!loans) continue;
    for (const Loan& loan : *loans) credits(loan.channel).held[loan.account] -= loan.beats;
    on_first_beat(queue.front());
    queue.front().loans = *loans;
    pipe.sending.splice(pipe.sending.end(), queue, queue.begin());
    --pipe.queued;
    pipe.beat = 0;
    return true;
  }
  return false;
}

bool Interface::send_beat(Pipe& pipe) {
  if (pipe.sending.empty() && !start(pipe)) return false;
  Message& message = pipe.sending.front();
  if (wires_) drive_beat(*wires_, message, pipe.beat, port_ % world_.parameters.switches);
  if (++pipe.beat < message.data_beats()) return true;
  on_last_beat(message);
  pipe.sending.clear();
  return true;
}

bool Interface::return_credits(Channel channel) {
  constexpr std::uint32_t kMostInAReturn = 1U << upli::kNum.bits;
  Credits& account = credits(channel);
  if (account.all_owed == 0) return false;
  const auto place = static_cast<std::uint8_t>(channel);
  if (world_.faults.strike(Fault::Type::kWithhold, port_, place) != nullptr) return false;
  while (account.owed[account.turn] == 0)
    account.turn = static_cast<std::uint8_t>((account.turn + 1) % account.owed.size());
  const Loan loan{channel, account.turn,
                  static_cast<std::uint8_t>(std::min(account.owed[account.turn], kMostInAReturn))};
  account.turn = static_cast<std::uint8_t>((account.turn + 1) % account.owed.size());
  account.owed[loan.account] -= loan.beats;
  account.all_owed -= loan.beats;
  if (world_.faults.strike(Fault::Type::kLoseCredits, port_, place) != nullptr) return true;
  account.held[loan.account] += loan.beats;
  if (wires_) drive_return(*wires_, loan, port_ % world_.parameters.switches);
  return true;
}

}  // namespace ibscope::sim::pod
