#include "waves/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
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

void set_wire(std::vector<std::uint32_t>& words, std::uint32_t wire, bool level) {
  std::uint32_t& word = words[wire / 32];
  word = (word & ~(1U << wire % 32)) | std::uint32_t{level} << wire % 32;
}

}  // namespace

bool holds_waveform(trace::InputFile& file) {
  const Bytes start = file.peek(trace::kFstSampleBytes);
  return trace::starts_as_fst(start) ||
         (trace::looks_like_text(start) &&
          looks_like_vcd(to_utf8(text_of_bytes(file.peek(kVcdSampleBytes)))));
}

trace::InputFile WaveSampler::open(trace::InputFile file, const std::string& path) {
  if (!trace::starts_as_fst(file.peek(trace::kFstSampleBytes))) return file;
  return fst_.emplace(path, file).text();
}

WaveSampler::WaveSampler(trace::InputFile file, const std::string& path, WaveInterface wanted)
    : words_(open(std::move(file), path)), wanted_(std::move(wanted)) {
  if (fst_) words_.forget_lines();
  std::vector<std::string_view> names;
  for (const WaveSignal& signal : wanted_.signals) {
    for (const SignalPart& part : signal.wiring.parts) names.emplace_back(part.name);
  }
  VcdDeclarations declared(words_, names);
  found_ = find_interface(declared, wanted_, words_.file().name());
  time_scale_ = declared.time_scale;
  codes_ = std::move(declared.codes);
  connect(wanted_.clock(), 0);
}

WaveVector WaveSampler::vector_of(std::size_t signal, std::size_t part) const {
  try {
    return WaveVector(found_.variables[signal][part]);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {} {}", file().name(), label(signal), error.what()));
  }
}

std::vector<VariableBits> WaveSampler::bits_of(std::size_t signal) const {
  const std::vector<SignalPart>& parts = wanted_.signals[signal].wiring.parts;
  std::vector<VariableBits> all;
  for (std::size_t i = parts.size(); i-- > 0;) {
    const WaveVector vector = vector_of(signal, i);
    try {
      std::ranges::move(vector.bits_of(parts[i]), std::back_inserter(all));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {} {}", file().name(), label(signal), error.what()));
    }
  }
  return all;
}

std::uint32_t WaveSampler::width(std::size_t signal) const {
  std::uint32_t bits = 0;
  for (const VariableBits& some : bits_of(signal)) bits += some.bits;
  if (bits == 0) throw InputError(fmt::format("{}: {} has no bits", file().name(), label(signal)));
  return bits;
}

void WaveSampler::connect(std::size_t signal, std::uint32_t first_wire, std::uint32_t copies) {
  const std::uint32_t bits = width(signal);
  if (const std::uint32_t needed = wanted_.signals[signal].bits * copies;
      needed != 0 && bits != needed) {
    throw InputError(fmt::format("{}: {} has {} bits in {}, and must have {}", file().name(),
                                 label(signal), bits, scope(), needed));
  }
  const std::size_t words = divide_up(first_wire + bits, 32U);
  if (words > changing_.levels.ones.size()) {
    changing_.levels.ones.resize(words);
    changing_.levels.unknown.resize(words);
  }
  for (VariableBits& some : bits_of(signal)) {
    const Binding& added = bindings_.emplace_back(Binding{signal, first_wire, std::move(some)});
    first_wire += added.from.bits;
    by_code_.emplace(added.from.code, &added);
    change(added.from.code, "x");
  }
  settled_ = changing_;
}

const WaveSampler::Edge* WaveSampler::next() {
  while (!has_ended_) {
    const std::string_view word = words_.next();
    if (word.starts_with('#')) {
      if (advance_to(word == "#" ? words_.next_in("a time") : word.substr(1))) return &edge_;
    } else if (!word.empty()) {
      take(word);
    } else {
      has_ended_ = true;
      if (is_in_list_ && closes_lists_) words_.fail("the waveform is cut off in a list of values");
      if (fst_) fst_->finish();
      if (settle()) return &edge_;
    }
  }
  return nullptr;
}

void WaveSampler::fail_as_cut_off() const {
  words_.fail(fmt::format("the waveform is cut off after {}", format_time(now_ns_)));
}

bool WaveSampler::advance_to(std::string_view time_text) {
  const auto time = parse_vcd_time(time_text);
  const auto ns = time ? time_scale_.value_or(TimeScale()).in_ns(*time) : std::nullopt;
  if (words_.is_at_bare_end() && (!time || time < time_)) fail_as_cut_off();
  if (!time || !ns) words_.fail(fmt::format("{} is no time below 36 years", in_quotes(time_text)));
  if (time < time_)
    words_.fail(fmt::format("time goes back from {} to {}", format_time(now_ns_),
                            in_quotes("#" + std::string(time_text))));
  // A tool may repeat a time. The changes after the repeat still belong to that time, so an edge
  // at that time must not see them.
  const bool rose = (time != time_ || changing_.clock != settled_.clock) && settle();
  if (!time_) starts_at_zero_ = time == 0U;
  time_ = time;
  now_ns_ = *ns;
  is_in_list_ = false;
  return rose;
}

void WaveSampler::take(std::string_view word) {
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
void WaveSampler::take_command(std::string_view word) {
  if (words_.is_at_bare_end() && !word.starts_with("$dump")) fail_as_cut_off();
  if (word == "$dumpoff" && pauses_++ == 0) dump_off_ns_ = now_ns_;
  if (word != "$end" && !word.starts_with("$dump")) return words_.skip_section(word);
  closes_lists_ |= is_in_list_ && word == "$end";
  is_in_list_ = word != "$end";
}

// For the word in value_, which is neither a vector ("b101") nor a bit with its code ("1!").
void WaveSampler::take_odd_value() {
  const auto is_unused = [this](std::string_view code) {
    return codes_.may_have(code) && !by_code_.contains(code);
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
void WaveSampler::take_change(std::string_view code, std::string_view value) {
  if (words_.is_at_bare_end() &&
      (!codes_.may_have(code) || (by_code_.contains(code) && codes_.may_have_longer(code))))
    fail_as_cut_off();
  change(code, value);
}

void WaveSampler::change(std::string_view code, std::string_view value) {
  for (auto [at, end] = by_code_.equal_range(code); at != end; ++at) {
    const auto& [signal, first_wire, from] = *at->second;
    // Some tools pad a value to a whole word.
    const std::size_t surplus =
        value.size() - std::min<std::size_t>(value.size(), from.variable_bits);
    if (value.empty() || value.find_first_not_of('0') < surplus ||
        std::ranges::any_of(value, [](char one) { return level_of(one) == '?'; })) {
      words_.fail(fmt::format("{} is no value for the {} bits of {}", in_quotes(value),
                              from.variable_bits, printable(wanted_.signals[signal].name)));
    }
    const char fill = level_of(value[0]) == 'x' ? 'x' : '0';
    const char high = from.is_inverted ? '0' : '1';
    for (std::uint32_t bit = 0; bit < from.bits; ++bit) {
      const std::size_t place = from.low + bit;
      const char level = place < value.size() ? level_of(value[value.size() - 1 - place]) : fill;
      if (signal == wanted_.clock()) {
        changing_.clock = level == 'x' ? 'x' : level == high ? '1' : '0';
      } else {
        set_wire(changing_.levels.ones, first_wire + bit, level == high);
        set_wire(changing_.levels.unknown, first_wire + bit, level == 'x');
      }
    }
  }
}

bool WaveSampler::settle() {
  const bool rises = settled_.clock == '0' && changing_.clock == '1';
  if (rises) {
    edge_.time_ns = now_ns_;
    edge_.number = edges_++;
    edge_.pauses = pauses_;
    if (edge_.number == 0) first_edge_time_ = time_.value_or(0);
    if (edge_.number == 1) {
      const VcdTime thousand_periods = (time_.value_or(0) - first_edge_time_) * 1000;
      period_ps_ = time_scale_.value_or(TimeScale()).in_ns(thousand_periods).value_or(0);
    }
    std::swap(edge_.levels, settled_.levels);
  }
  settled_ = changing_;
  return rises;
}

std::vector<std::string> WaveSampler::notices() const {
  std::vector<std::string> notices;
  if (!found_.notice.empty()) notices.push_back(found_.notice);
  if (!time_scale_) notices.emplace_back("it has no $timescale, so its times are taken as ns");
  if (dump_off_ns_) {
    notices.push_back(fmt::format("dumping was turned off at {}, so beats may be missing",
                                  format_time(*dump_off_ns_)));
  }
  if (has_ended_ && words_.is_at_bare_end())
    notices.emplace_back("its last line has no end, so it may be cut off");
  if (has_ended_ && edges_ == 0) notices.emplace_back("its clock never rises");
  return notices;
}

}  // namespace ibscope::sim
