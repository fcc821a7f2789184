#include "ualink/waveform.hpp"

#include <fmt/core.h>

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
    if (word.starts_with('#')) {
      if (advance(word == "#" ? words_.next_in("a time") : word.substr(1))) return &cycle_;
    } else if (!word.empty()) {
      take(word);
    } else {
      has_ended_ = true;
      if (is_in_list_ && closes_lists_) words_.fail("the waveform is cut off in a list of values");
      if (fst_) fst_->finish();
      if (settle()) return &cycle_;
    }
  }
  if (std::exchange(told_end_, true)) return nullptr;
  return &(cycle_ = {.time_ns = now_ns_, .number = edges_});
}

void Waveform::fail_as_cut_off() const {
  words_.fail(fmt::format("the waveform is cut off after {}", format_time(now_ns_)));
}

bool Waveform::advance(std::string_view text) {
  const auto time = parse_vcd_time(text);
  const auto ns = time ? header_.time_scale.in_ns(*time) : std::nullopt;
  if (words_.is_at_bare_end() && (!time || time < time_)) fail_as_cut_off();
  if (!time || !ns) words_.fail(fmt::format("{} is no time below 36 years", in_quotes(text)));
  if (time < time_)
    words_.fail(fmt::format("time goes back from {} to {}", format_time(now_ns_),
                            in_quotes("#" + std::string(text))));
  // A tool may give one time again and again, and what changes then is not there before the edge.
  const bool has_cycle = (time != time_ || changing_.clock != settled_.clock) && settle();
  if (!time_) starts_at_zero_ = time == 0U;
  time_ = time;
  now_ns_ = *ns;
  is_in_list_ = false;
  return has_cycle;
}

void Waveform::take(std::string_view word) {
  const char first = word.front();
  if (first == '$') return take_command(word);
  has_shared_lines_ |= !words_.began_line();
  if (level_of(first) != '?' && word.size() > 1)
    return take_change(word.substr(1), word.substr(0, 1));
  value_ = word;
  if (first == 'b' || first == 'B')
    return take_change(words_.next_in("a value"), std::string_view(value_).substr(1));
  take_odd_value();
}

// Not every tool ends its lists of values.
void Waveform::take_command(std::string_view word) {
  if (words_.is_at_bare_end() && !word.starts_with("$dump")) fail_as_cut_off();
  if (word == "$dumpoff" && !dump_off_ns_) dump_off_ns_ = now_ns_;
  if (word != "$end" && !word.starts_with("$dump")) return words_.skip_section(word);
  closes_lists_ |= is_in_list_ && word == "$end";
  is_in_list_ = word != "$end";
}

// Any but bits that are joined to a 'b' or to their code. It is in value_.
void Waveform::take_odd_value() {
  const auto is_unused = [this](std::string_view code) {
    return header_.codes.may_have(code) && !by_code_.contains(code);
  };
  const std::string_view rest = words_.rest_of_line();
  // A string may have spaces, and a port of an extended VCD has strengths.
  if (!rest.empty() && !has_shared_lines_ && is_unused(rest.substr(rest.find_last_of(" \t") + 1)))
    return words_.skip_line();
  if (rest.empty() && (is_unused(value_) || is_unused(std::string_view(value_).substr(1)))) return;
  const bool takes_code = std::string_view("rRsS").find(value_[0]) != std::string_view::npos ||
                          (level_of(value_[0]) != '?' && !rest.empty());
  if (takes_code) return take_change(words_.next_in("a value"), value_);
  if (words_.is_at_bare_end()) fail_as_cut_off();
  words_.fail(fmt::format("expected a time or a value, found {}", in_quotes(value_)));
}

// Some tools end the last line with no line end. It is whole if its code is.
void Waveform::take_change(std::string_view code, std::string_view value) {
  if (words_.is_at_bare_end() && (!header_.codes.may_have(code) ||
                                  (by_code_.contains(code) && header_.codes.may_have_longer(code))))
    fail_as_cut_off();
  change(code, value);
}

void Waveform::change(std::string_view code, std::string_view value) {
  for (auto [at, end] = by_code_.equal_range(code); at != end; ++at) {
    const Binding& binding = *at->second;
    // Some tools pad a value to a whole word.
    const std::size_t surplus = value.size() - std::min<std::size_t>(value.size(), binding.bits);
    if (value.empty() || value.find_first_not_of('0') < surplus ||
        std::ranges::any_of(value, [](char one) { return level_of(one) == '?'; })) {
      words_.fail(fmt::format("{} is no value for the {} bits of {}", in_quotes(value),
                              binding.bits, SignalMap::own_name(binding.signal)));
    }
    if (binding.signal == SignalMap::kClock) {
      changing_.clock = level_of(value.back());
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
  TapFacts facts{.from_reset = starts_at_zero_ && !dump_off_ns_ && !may_lack_beats_};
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
  if (has_ended_ && words_.is_at_bare_end()) add("its last line has no end, so it may be cut off");
  if (has_ended_ && valid_cycles_ == 0)
    add(edges_ == 0 ? "its clock never rises" : "no beat in it is valid");
  return notices;
}

}  // namespace ibscope::sim
