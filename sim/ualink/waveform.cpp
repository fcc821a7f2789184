#include "ualink/waveform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ibscope/error.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/units.hpp"

namespace ibscope::sim {
namespace {

// UPLI's signals come first, with their own numbers, and then the added ones.
WaveInterface interface_of(const SignalMap& map) {
  WaveInterface wanted{
      .title = "UPLI", .scope = map.scope, .advice = "--signals FILE gives other names"};
  const auto named = [&map](std::size_t index) {
    const std::string name(SignalMap::own_name(index));
    return WaveSignal{name, map.wirings[index].value_or(Wiring::of(name))};
  };
  for (const upli::SignalInfo& signal : upli::kSignals) {
    const std::size_t index = wanted.signals.size();
    WaveSignal& added = wanted.signals.emplace_back(named(index));
    added.bits = signal.bits;
    added.most_copies = signal.ports;
    added.is_required = signal.required;
    added.may_be_absent = !signal.required && !map.wirings[index];
  }
  for (const SignalMap::Added& one : map.added)
    wanted.signals.push_back(
        {.name = one.name, .wiring = one.wiring, .bits = 0, .is_required = false});
  wanted.signals.emplace_back(named(SignalMap::kClock)).may_be_above = true;
  return wanted;
}

// One bit for each port on which the signal is not zero.
std::uint32_t ports_with(const Cycle& cycle, std::size_t signal) {
  std::uint32_t ports = 0;
  for (std::uint32_t port = 0; port < upli::kSignals[signal].ports; ++port)
    ports |= cycle.get(static_cast<upli::Signal>(signal), port) != 0 ? 1U << port : 0;
  return ports;
}

}  // namespace

Waveform::Waveform(trace::InputFile file, const std::string& path, const SignalMap& map)
    : sampler_(std::move(file), path, interface_of(map)) {
  // Each valid bit comes before the signals that it qualifies.
  for (std::size_t i = 0, valid = 0; i < upli::kSignals.size(); ++i) {
    const upli::SignalInfo& signal = upli::kSignals[i];
    if (is_valid_bit(signal)) valid = i;
    if (is_for_added(signal)) continue;
    if (sampler_.has(i) && sampler_.has(valid)) {
      connect(i, valid);
    } else if (!signal.own && (i == valid || sampler_.has(valid))) {
      absent_signals_.push_back(signal.name);
    }
  }
  connect_added(map);
}

// They fill their channel's wires from the top, as they do the bytes of a frame.
void Waveform::connect_added(const SignalMap& map) {
  constexpr std::uint32_t kRoom = 8 * upli::kAddedBytes;
  constexpr std::uint32_t kWidest = 64;
  std::array<std::uint32_t, upli::kChannels.size()> taken{};
  std::string text = "ualink 1\n";
  for (std::size_t i = 0; i < map.added.size(); ++i) {
    const SignalMap::Added& one = map.added[i];
    const std::uint32_t bits = sampler_.width(upli::kSignals.size() + i);
    std::uint32_t& free = taken[static_cast<std::size_t>(one.channel)];
    const std::uint32_t at = protocol::place_field(free, bits);
    free = at + bits;
    if (bits > kWidest || free > kRoom) {
      throw InputError(fmt::format(
          "{}: there is no room for the {} bits of {}: a channel has {}, and one signal up to {}",
          one.place, bits, one.name, kRoom, kWidest));
    }
    const auto* const wires = std::ranges::find_if(upli::kSignals, [&one](const auto& signal) {
      return signal.channel == one.channel && is_for_added(signal);
    });
    sampler_.connect(upli::kSignals.size() + i, wires->at + kRoom - free);
    connected_.set(wires - upli::kSignals.begin());
    text += fmt::format("field {} {} {} {}\n", upli::info(one.channel).name, one.name, bits, at);
  }
  if (!map.added.empty()) description_ = &protocol::Description::of(text);
}

// A bench may have credit returns for fewer ports than UPLI allows.
void Waveform::connect(std::size_t signal, std::size_t valid_signal) {
  const std::uint64_t ports = upli::kSignals[signal].credit ? sampler_.width(valid_signal) : 1;
  if (ports > upli::kPorts) {
    throw InputError(fmt::format("{}: {} has {} bits; it has one for each port, and at most {}",
                                 file().name(), sampler_.label(signal), ports, upli::kPorts));
  }
  sampler_.connect(signal, upli::kSignals[signal].at,
                   std::max(static_cast<std::uint32_t>(ports), 1U));
  connected_.set(signal);
}

const Cycle* Waveform::next() {
  while (const WaveSampler::Edge* const edge = sampler_.next()) {
    if (sample(*edge)) return &cycle_;
  }
  if (std::exchange(told_end_, true)) return nullptr;
  return &(cycle_ = {.time_ns = sampler_.now_ns(), .number = sampler_.edges()});
}

bool Waveform::sample(const WaveSampler::Edge& edge) {
  cycle_ = {.time_ns = edge.time_ns, .number = edge.number};
  std::ranges::copy(edge.levels.ones, cycle_.wires.begin());
  std::ranges::copy(edge.levels.unknown, unknown_wires_.wires.begin());
  std::uint32_t valid_ports = 0;
  bool has_any = false;
  for (std::size_t i = 0; i < upli::kSignals.size(); ++i) {
    if (is_valid_bit(upli::kSignals[i])) {
      valid_ports = ports_with(cycle_, i);
      has_any |= valid_ports != 0;
      if (connected_[i]) check_valid_bits(i);
    } else if (valid_ports != 0 && connected_[i]) {
      (is_known(i, valid_ports) ? cycle_.known : cycle_.unknown).set(i);
    }
  }
  has_valid_cycle_ |= has_any;
  return has_any;
}

bool Waveform::is_known(std::size_t signal, std::uint32_t valid_ports) {
  const auto name = static_cast<upli::Signal>(signal);
  const bool is_unknown = upli::info(name).field == nullptr
                              ? std::ranges::any_of(unknown_wires_.data(name), std::identity())
                              : (ports_with(unknown_wires_, signal) & valid_ports) != 0;
  if (is_unknown) note_unknown(signal);
  return !is_unknown;
}

// Before reset, a valid bit is X in most benches, and that of an unused port may stay Z.
void Waveform::check_valid_bits(std::size_t signal) {
  const std::uint32_t unknown_ports = ports_with(unknown_wires_, signal);
  if ((unknown_ports & ever_known_ports_[signal]) != 0) {
    note_unknown(signal);
    may_lack_beats_ = true;
  }
  ever_known_ports_[signal] |= ~unknown_ports & ((1U << upli::kSignals[signal].ports) - 1);
}

void Waveform::note_unknown(std::size_t signal) {
  ++unknown_signals_.try_emplace(signal, Sighting{cycle_.time_ns}).first->second.count;
}

TapFacts Waveform::facts() const {
  TapFacts facts{.from_reset = sampler_.is_complete() && !may_lack_beats_};
  for (std::size_t channel = 0; channel < upli::kChannels.size(); ++channel) {
    const auto is_needed_and_absent = [&](const upli::SignalInfo& signal) {
      return signal.channel == static_cast<upli::Channel>(channel) && !signal.credit &&
             (is_valid_bit(signal) || signal.field == &upli::kTag) &&
             !connected_[&signal - upli::kSignals.data()];
    };
    if (std::ranges::any_of(upli::kSignals, is_needed_and_absent))
      facts.absent_channels.push_back(upli::kChannels[channel].name);
  }
  return facts;
}

std::vector<std::string> Waveform::notices() const {
  std::vector<std::string> notices;
  const auto add = [&](const std::string& text) { notices.push_back(file().name() + ": " + text); };
  std::ranges::for_each(sampler_.notices(), add);
  if (!absent_signals_.empty()) {
    add(fmt::format("{} has no {}; the trace lacks what they would carry", sampler_.scope(),
                    fmt::join(absent_signals_, ", ")));
  }
  for (const auto& [index, seen] : unknown_signals_) {
    const upli::SignalInfo& signal = upli::kSignals[index];
    const bool is_valid = is_valid_bit(signal);
    add(fmt::format("{} is X or Z on {} {}{}, first at {}; {}",
                    is_for_added(signal)
                        ? fmt::format("an added signal of {}", upli::info(signal.channel).name)
                        : std::string(signal.name),
                    seen.count, is_valid ? "clock edge" : "valid beat", seen.count == 1 ? "" : "s",
                    format_time(seen.first_ns),
                    is_valid ? "nothing is recorded for those"
                             : "those frames lack its field, and have error.code"));
  }
  for (std::size_t i = 0; sampler_.edges() != 0 && i < upli::kSignals.size(); ++i) {
    if (connected_[i] && is_valid_bit(upli::kSignals[i]) && ever_known_ports_[i] == 0)
      add(fmt::format("{} is X or Z throughout", upli::kSignals[i].name));
  }
  if (sampler_.has_ended() && sampler_.edges() != 0 && !has_valid_cycle_)
    add("no beat in it is valid");
  return notices;
}

}  // namespace ibscope::sim
