#include "analysis/ethernet/pause_rule.hpp"

#include <fmt/core.h>

#include "analysis/ethernet/pause_frames.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"
#include "ibscope/units.hpp"

namespace ibscope::ethernet {
namespace {

using analysis::Pause;
using analysis::Rule;

constexpr std::size_t kMostSuspects = 10'000;
constexpr std::string_view kUnknownPriority =
    "frames without a VLAN tag do not show their priority; give --dscp";

// A sender has its response time, and may have one largest frame ready to go. The tap may be 300 m
// of cable away.
std::uint64_t usual_allowance_ns(double bits_per_second) {
  struct Response {
    double gbps;
    double quanta;
  };
  // IEEE 802.3, 31B.3.7.
  constexpr std::array<Response, 8> kResponses{
      {{1, 2}, {10, 67}, {25, 80}, {40, 118}, {50, 147}, {100, 394}, {200, 453}, {400, 905}}};
  constexpr std::uint64_t kRoundTripNs = 3000;
  const auto* const found = std::ranges::lower_bound(kResponses.begin(), kResponses.end() - 1,
                                                     bits_per_second / 1e9, {}, &Response::gbps);
  const double frame_quanta = 8.0 * hw::kMaxPacketBytes / kPauseQuantumBits;
  return quanta_ns(found->quanta + frame_quanta, bits_per_second) + kRoundTripNs;
}

std::string what_is_paused(std::size_t priority) {
  return priority == Pause::kWholeLink ? "the link" : fmt::format("priority {}", priority);
}

}  // namespace

void PauseRule::add_pause(const Pause& pause, std::uint64_t station) {
  Sender& sender = senders_[pause.dir];
  std::optional<Hold>& hold = sender.holds[pause.priority];
  // The two directions' timestamps may be a little apart.
  std::erase_if(sender.suspects, [&pause](const Suspect& one) {
    return pause.quanta == 0 && one.priority == pause.priority &&
           one.finding.time_ns + one.allowance_ns >= pause.time_ns;
  });
  const bool can_be_judged = pause.quanta != 0 && pause.duration_ns && !pause.dir_is_guess;
  if (hold && (!can_be_judged || hold->until_ns < pause.time_ns || hold->station != station))
    end_hold(sender, pause.priority, pause.time_ns);
  if (pause.quanta == 0) return;
  if (!pause.duration_ns)
    return context_.cannot_check(
        Rule::kPauseIgnored, "the trace does not say how fast the link is; give --rate or --gbps");
  if (pause.dir_is_guess)
    return context_.cannot_check(Rule::kPauseIgnored,
                                 "the capture does not show which way its pause frames went");
  if (!hold) {
    const std::uint64_t allowance_ns = context_.options.congestion.pause_allowance_ns.value_or(
        usual_allowance_ns(context_.rates.bits_per_second(pause.dir)));
    hold = {pause.time_ns + allowance_ns, 0, allowance_ns, station, pause.frame, pause.time_ns};
    sender.held |= 1U << pause.priority;
  }
  hold->until_ns = pause.time_ns + *pause.duration_ns;
}

// A switch takes the priority from the tag or from the DSCP, and only the user can know a DSCP's.
[[gnu::flatten]] std::optional<std::uint8_t> PauseRule::priority_of(
    const protocol::Subject& frame) const {
  const auto by_dscp = [&](const protocol::HeaderField& dscp) {
    const Bytes header = frame.layout.from(dscp.header);
    if (header.size() < 2) return std::optional<std::uint8_t>();
    return context_.options.congestion.priorities[protocol::read_field(header, dscp)];
  };
  const auto by_tag = [&](const protocol::HeaderField& field) -> std::optional<std::uint8_t> {
    const Bytes header = frame.layout.from(field.header);
    if (header.empty()) return std::nullopt;
    return static_cast<std::uint8_t>(protocol::read_field(header, field));
  };
  if (const auto priority = by_dscp(kIpDsfieldDscp)) return priority;
  if (const auto priority = by_dscp(kIpv6TclassDscp)) return priority;
  if (const auto priority = by_tag(kIeee8021adPriority)) return priority;
  return by_tag(kVlanPriority);
}

void PauseRule::add_frame(const protocol::Subject& frame) {
  const std::uint8_t dir = frame.record.dir;
  last_frame_ns_ = frame.record.time_ns;
  // No pause holds back a MAC control frame.
  if (!frame.layout.has(kMacc)) {
    const std::optional<std::uint8_t> priority = priority_of(frame);
    senders_[dir].used |= 1U << Pause::kWholeLink | (priority ? 1U << *priority : 0);
    if (senders_[dir].held != 0) judge(frame, priority);
  }
  // A gap or a release would have come by now.
  for (auto& suspects = senders_[dir ^ 1].suspects;
       !suspects.empty() &&
       suspects.front().finding.time_ns + suspects.front().allowance_ns < last_frame_ns_;)
    accuse(senders_[dir ^ 1], suspects.size() - 1);
}

void PauseRule::judge(const protocol::Subject& frame, std::optional<std::uint8_t> priority) {
  Sender& sender = senders_[frame.record.dir];
  const std::uint64_t now_ns = frame.record.time_ns;
  for (std::uint8_t held = 0; held <= Pause::kWholeLink; ++held) {
    std::optional<Hold>& hold = sender.holds[held];
    if (hold && now_ns > hold->until_ns) end_hold(sender, held, now_ns);
    if (!hold || now_ns <= hold->from_ns || now_ns + hold->allowance_ns >= hold->until_ns ||
        (hold->station != 0 && hold->station != mac_in(frame, kEthDst)))
      continue;
    // Frames that are no IP and have no tag, such as LLDP, are not what PFC is set up for.
    hold->is_in_doubt |=
        held != Pause::kWholeLink && !priority &&
        (frame.record.is_roce() || frame.layout.has(kIp) || frame.layout.has(kIpv6));
    if (held != Pause::kWholeLink && priority != held) continue;
    sender.suspects.push_back(
        {{Rule::kPauseIgnored, frame.frame, now_ns,
          fmt::format("direction {} sent this {} after frame {} paused {}, with an allowance of {}",
                      frame.record.dir, format_time(now_ns - hold->time_ns), hold->frame,
                      what_is_paused(held), format_time(hold->allowance_ns))},
         held,
         hold->allowance_ns});
    return accuse(sender, kMostSuspects);
  }
}

void PauseRule::end_hold(Sender& sender, std::size_t priority, std::uint64_t time_ns) {
  const Hold hold = std::exchange(sender.holds[priority], std::nullopt).value_or(Hold());
  sender.held &= ~(1U << priority);
  if (hold.is_in_doubt) {
    context_.cannot_check(Rule::kPauseIgnored, kUnknownPriority);
  } else if (std::min(time_ns, hold.until_ns) <= hold.from_ns + hold.allowance_ns) {
    context_.cannot_check(Rule::kPauseIgnored, "the trace shows no pause outlast its allowance");
  } else {
    ++sender.kept[priority];
  }
}

void PauseRule::accuse(Sender& sender, std::size_t most_left) {
  for (; sender.suspects.size() > most_left; sender.suspects.pop_front())
    context_.listener.finding(sender.suspects.front().finding);
}

void PauseRule::forget() {
  for (Sender& sender : senders_) {
    const bool has_suspects = !std::exchange(sender.suspects, {}).empty();
    for (std::size_t priority = 0; priority < sender.holds.size(); ++priority) {
      if (sender.holds[priority] && !has_suspects) end_hold(sender, priority, last_frame_ns_);
      sender.holds[priority].reset();
    }
    sender.held = 0;
    if (has_suspects)
      context_.cannot_check(Rule::kPauseIgnored, "the end of a pause may be in a gap of the trace");
  }
}

// Silence proves something only of a sender that the trace shows on that priority at other times.
void PauseRule::finish() {
  for (Sender& sender : senders_) accuse(sender, 0);
  forget();
  for (const Sender& sender : senders_) {
    for (std::size_t priority = 0; priority < sender.kept.size(); ++priority) {
      if ((sender.used >> priority & 1) != 0) {
        context_.count(Rule::kPauseIgnored, sender.kept[priority]);
      } else if (sender.kept[priority] != 0) {
        context_.cannot_check(Rule::kPauseIgnored,
                              sender.used == 1U << Pause::kWholeLink
                                  ? kUnknownPriority
                                  : "the trace shows no traffic of the kind that is paused");
      }
    }
  }
}

}  // namespace ibscope::ethernet
