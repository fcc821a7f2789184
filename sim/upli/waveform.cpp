#include "upli/waveform.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "ibscope/text.hpp"
#include "ibscope/trace/reader.hpp"
#include "ibscope/units.hpp"

namespace ibscope::sim {
namespace {

// VHDL's weak levels are levels; its other values are as good as X.
char level_of(char value) {
  if (value == '0' || value == 'l' || value == 'L') return '0';
  if (value == '1' || value == 'h' || value == 'H') return '1';
  return std::string_view("xXzZuUwW-").find(value) != std::string_view::npos ? 'x' : '?';
}

void set_wire(Cycle& cycle, std::uint32_t at, bool level) {
  std::uint32_t& word = cycle.wires[at / 32];
  word = (word & ~(1U << at % 32)) | std::uint32_t{level} << at % 32;
}

}  // namespace

bool Waveform::holds_one(trace::InputFile& file) {
  return looks_like_fst(file.peek(kFstSampleBytes)) ||
         (trace::looks_like_text(file.peek(kFstSampleBytes)) &&
          looks_like_vcd(file.peek(kVcdSampleBytes)));
}

trace::InputFile Waveform::open(trace::InputFile file, const std::string& path) {
  if (!looks_like_fst(file.peek(kFstSampleBytes))) return file;
  return fst_.emplace(path, file).text();
}

Waveform::Waveform(trace::InputFile file, const std::string& path, const SignalMap& map)
    : words_(open(std::move(file), path)), header_(VcdHeader::read(words_, map)) {
  if (fst_) words_.forget_lines();
  for (const Binding& binding : header_.bindings) {
    by_code_.emplace(binding.code, &binding);
    if (binding.signal != SignalMap::kClock) connected_.set(binding.signal);
    change(binding.code, "x");
  }
  settled_ = changing_;
}

const Cycle* Waveform::next() {
  while (!has_ended_) {
    const std::string_view word = words_.next();
    if (!word.empty() && !word.starts_with('#')) {
      take(word);
      continue;
    }
    if (words_.is_at_bare_end())
      words_.fail(fmt::format("the waveform is cut off after {}", format_time(now_ns_)));
    has_ended_ = word.empty();
    if (has_ended_ && is_in_dump_) words_.fail("the waveform is cut off in a list of values");
    if (has_ended_ && fst_) fst_->finish();
    const bool has_cycle = settle();
    if (!has_ended_) advance(word.substr(1));
    if (has_cycle) return &cycle_;
  }
  if (std::exchange(told_end_, true)) return nullptr;
  return &(cycle_ = {.time_ns = now_ns_, .number = edges_});
}

void Waveform::advance(std::string_view time) {
  constexpr std::uint64_t kLatestNs = std::uint64_t{1} << 60;
  std::uint64_t ticks = 0;
  const auto [end, error] = std::from_chars(time.data(), time.data() + time.size(), ticks);
  const hw::Uint128 ns = hw::Uint128{ticks} * header_.tick_fs / 1'000'000;
  if (error != std::errc() || end != time.data() + time.size() || ns > kLatestNs)
    words_.fail(fmt::format("{} is no time below 36 years", in_quotes(time)));
  if (ticks < ticks_) words_.fail(fmt::format("time goes back from #{} to #{}", ticks_, ticks));
  ticks_ = ticks;
  if (!first_ticks_) first_ticks_ = ticks;
  now_ns_ = static_cast<std::uint64_t>(ns);
}

void Waveform::take(std::string_view word) {
  const char first = word.front();
  if (first == '$') {
    if (word == "$dumpoff" && !dump_off_ns_) dump_off_ns_ = now_ns_;
    if (word != "$end" && !word.starts_with("$dump")) return words_.skip_section(word);
    is_in_dump_ = word != "$end";
  } else if (std::string_view("bBrRsS").find(first) != std::string_view::npos) {
    value_ = first == 'b' || first == 'B' ? word.substr(1) : word;
    change(words_.next_in("a value"), value_);
  } else if (level_of(first) != '?') {
    change(word.substr(1), word.substr(0, 1));
  } else {
    words_.fail(fmt::format("expected a time or a value, found {}", in_quotes(word)));
  }
}

void Waveform::change(std::string_view code, std::string_view value) {
  for (auto [at, end] = by_code_.equal_range(code); at != end; ++at) {
    const Binding& binding = *at->second;
    if (value.empty() || value.size() > binding.bits ||
        std::ranges::any_of(value, [](char one) { return level_of(one) == '?'; })) {
      words_.fail(fmt::format("{} is no value for the {} bits of {}", in_quotes(value),
                              binding.bits, SignalMap::own_name(binding.signal)));
    }
    if (binding.signal == SignalMap::kClock) {
      changing_.clock = level_of(value[0]);
      continue;
    }
    const char fill = level_of(value[0]) == 'x' ? 'x' : '0';
    const std::uint32_t low = upli::kSignals[binding.signal].at + binding.low;
    for (std::uint32_t bit = 0; bit < binding.bits; ++bit) {
      const char level = bit < value.size() ? level_of(value[value.size() - 1 - bit]) : fill;
      set_wire(changing_.ones, low + bit, level == '1');
      set_wire(changing_.strange, low + bit, level == 'x');
    }
  }
}

bool Waveform::settle() {
  const bool rises = settled_.clock == '0' && changing_.clock == '1';
  const bool has_cycle = rises && sample();
  edges_ += rises;
  valid_cycles_ += has_cycle;
  settled_ = changing_;
  return has_cycle;
}

bool Waveform::is_known(std::size_t signal, std::uint32_t valid_ports) {
  const auto name = static_cast<upli::Signal>(signal);
  bool is_strange = false;
  if (upli::info(name).bits == 8 * upli::kDataBytes) {
    is_strange = settled_.strange.data(name) != std::array<std::uint8_t, upli::kDataBytes>{};
  } else {
    for (std::uint32_t port = 0; port < upli::info(name).ports; ++port)
      is_strange |= (valid_ports >> port & 1) != 0 && settled_.strange.get(name, port) != 0;
  }
  if (is_strange) note_strange(signal);
  return !is_strange;
}

// Before reset, a valid bit is X in most benches, and that of an unused port may stay Z.
void Waveform::check_valid_bits(std::size_t signal) {
  std::uint32_t strange_ports = 0;
  for (std::uint32_t port = 0; port < upli::kSignals[signal].ports; ++port)
    strange_ports |=
        settled_.strange.get(static_cast<upli::Signal>(signal), port) != 0 ? 1U << port : 0;
  if ((strange_ports & ever_known_ports_[signal]) != 0) {
    note_strange(signal);
    may_lack_beats_ = true;
  }
  ever_known_ports_[signal] |= ~strange_ports & ((1U << upli::kSignals[signal].ports) - 1);
}

void Waveform::note_strange(std::size_t signal) {
  ++strange_signals_.try_emplace(signal, Sighting{now_ns_}).first->second.count;
}

bool Waveform::sample() {
  cycle_ = {.time_ns = now_ns_, .number = edges_, .wires = settled_.ones.wires};
  std::uint32_t valid_ports = 0;
  bool has_any = false;
  for (std::size_t i = 0; i < upli::kSignals.size(); ++i) {
    if (is_valid_bit(upli::kSignals[i])) {
      valid_ports = 0;
      for (std::uint32_t port = 0; port < upli::kSignals[i].ports; ++port)
        valid_ports |= cycle_.get(static_cast<upli::Signal>(i), port) != 0 ? 1U << port : 0;
      has_any |= valid_ports != 0;
      if (connected_[i]) check_valid_bits(i);
    } else if (valid_ports != 0 && connected_[i]) {
      (is_known(i, valid_ports) ? cycle_.known : cycle_.unknown).set(i);
    }
  }
  return has_any;
}

TapFacts Waveform::facts() const {
  TapFacts facts{.from_reset = first_ticks_ == 0U && !dump_off_ns_ && !may_lack_beats_};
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
  std::vector<std::string> notices = header_.notices;
  const auto add = [&](const std::string& text) { notices.push_back(file().name() + ": " + text); };
  for (const auto& [index, seen] : strange_signals_) {
    const upli::SignalInfo& signal = upli::kSignals[index];
    const bool is_valid = is_valid_bit(signal);
    add(fmt::format("{} is X or Z on {} {}{}, first at {}; {}", signal.name, seen.count,
                    is_valid ? "clock edge" : "valid beat", seen.count == 1 ? "" : "s",
                    format_time(seen.first_ns),
                    is_valid ? "nothing is recorded for those"
                             : "those frames lack its field, and have error.code"));
  }
  for (std::size_t i = 0; edges_ != 0 && i < upli::kSignals.size(); ++i) {
    if (connected_[i] && is_valid_bit(upli::kSignals[i]) && ever_known_ports_[i] == 0)
      add(fmt::format("{} is X or Z throughout", upli::kSignals[i].name));
  }
  if (dump_off_ns_)
    add(fmt::format("dumping was turned off at {}, so beats may be missing",
                    format_time(*dump_off_ns_)));
  if (has_ended_ && valid_cycles_ == 0)
    add(edges_ == 0 ? "its clock never rises" : "no beat in it is valid");
  return notices;
}

}  // namespace ibscope::sim
