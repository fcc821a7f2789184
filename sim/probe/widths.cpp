// What follows from the widths of a probe's signals.
#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "probe/probe_file.hpp"

namespace ibscope::probe {
namespace {

void require_bits(const Wires& wires, std::uint32_t bits, std::string_view purpose) {
  if (wires.bits == bits) return;
  wires.refuse(fmt::format("{} has {} bits, and {} needs {}", in_quotes(wires.wiring.text()),
                           wires.bits, purpose, bits));
}

void leave_out_absent(WiredChannel& wired) {
  const auto is_absent = [](const Wires& one) { return one.bits == 0; };
  for (std::size_t i = 0; i < wired.fields.size(); ++i)
    wired.channel.fields[i].bits = wired.fields[i].bits;
  std::erase_if(wired.channel.fields, [](const Field& field) { return field.bits == 0; });
  std::erase_if(wired.fields, is_absent);
  std::erase_if(wired.when, is_absent);
  for (std::optional<Wires>* const one : {&wired.keep, &wired.last}) {
    if (*one && is_absent(**one)) one->reset();
  }
}

void check_stream(const Wires& data, const WiredChannel& wired) {
  if (data.bits % 8 != 0 || data.bits > 8 * kMostDataBytes) {
    data.refuse(fmt::format("{} has {} bits, and a stream has whole bytes, up to {} bits",
                            in_quotes(data.wiring.text()), data.bits, 8 * kMostDataBytes));
  }
  if (wired.keep) require_bits(*wired.keep, data.bits / 8, "'keep', with one for each byte,");
  if (wired.last) require_bits(*wired.last, 1, "'last'");
}

void check_field(const Field& field, const Wires& wires, bool must_be_number) {
  std::vector<std::uint64_t> values = field.bad_values;
  for (const protocol::ValueName& named : field.values) values.push_back(named.value);
  if (field.bits > kWidestNumber && (must_be_number || !values.empty())) {
    wires.refuse(fmt::format("{} has {} bits; one with values, or in a key, can have {}",
                             field.name, field.bits, kWidestNumber));
  }
  for (const std::uint64_t value : values) {
    if (value > protocol::ones(field.bits))
      wires.refuse(fmt::format("{} has {} bit(s), too few for {}", field.name, field.bits, value));
  }
}

// Whether the channel's own answers, or those of another channel, go by that field.
bool pairs_by(const ProbeFile& file, const Channel& channel, const std::string& field) {
  return std::ranges::any_of(file.channels, [&](const WiredChannel& other) {
    const std::optional<Answers>& answers = other.channel.answers;
    const bool is_own = &other.channel == &channel;
    return answers && ((is_own && answers->until == field) ||
                       std::ranges::any_of(answers->key, [&](const auto& pair) {
                         return (is_own && pair.first == field) ||
                                (answers->channel == channel.name && pair.second == field);
                       }));
  });
}

void check_channel(const ProbeFile& file, const WiredChannel& wired) {
  for (const Wires& condition : wired.when) require_bits(condition, 1, "each of 'when'");
  if (wired.data) check_stream(*wired.data, wired);
  std::uint64_t all_bits = 0;
  for (std::size_t i = 0; i < wired.fields.size(); ++i) {
    const Field& field = wired.channel.fields[i];
    check_field(field, wired.fields[i], pairs_by(file, wired.channel, field.name));
    all_bits += field.bits;
    if (all_bits <= kMostFieldBits) continue;
    wired.fields[i].refuse(fmt::format(
        "with {}, the fields of {} have {} bits, and the limit is {}. Take slices, or give the "
        "widest as the channel's 'data'",
        field.name, wired.channel.name, all_bits, kMostFieldBits));
  }
}

// A slip, such as a bit in place of an array's element, would pair the wrong frames.
void check_key(const WiredChannel& wired, const Layout& layout) {
  const std::optional<Answers>& answers = wired.channel.answers;
  const auto asking = answers ? layout.find(answers->channel) : std::nullopt;
  if (!answers || !asking) return;
  const Channel& other = layout.channels[*asking];
  for (const auto& [own_name, other_name] : answers->key) {
    const auto own = wired.channel.find(own_name);
    const auto theirs = other.find(other_name);
    if (!own || !theirs || wired.fields[*own].bits == other.fields[*theirs].bits) continue;
    wired.fields[*own].refuse(
        fmt::format("the key {}.{} has {} bit(s), and {}.{} has {}; slice them to the same width",
                    wired.channel.name, own_name, wired.fields[*own].bits, other.name, other_name,
                    other.fields[*theirs].bits));
  }
}

}  // namespace

void Wires::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place, cause));
}

void ProbeFile::settle_widths() {
  std::erase_if(channels, [](const WiredChannel& one) {
    return one.is_optional && one.when.front().bits == 0;
  });
  if (reset && reset->bits == 0) reset.reset();
  require_bits(clock, 1, "a clock");
  if (reset) require_bits(*reset, 1, "a reset");
  for (WiredChannel& wired : channels) leave_out_absent(wired);
  for (WiredChannel& wired : channels) {
    check_channel(*this, wired);
    check_key(wired, layout());
    wired.channel.lay_out();
  }
}

void ProbeFile::assume_widths() {
  constexpr std::uint32_t kUsualBits = 32;
  for (WiredChannel& wired : channels) {
    for (std::size_t i = 0; i < wired.fields.size(); ++i) {
      Field& field = wired.channel.fields[i];
      field.bits = 0;
      for (const sim::SignalPart& part : wired.fields[i].wiring.parts) {
        field.bits += part.selects.empty()
                          ? kUsualBits
                          : part.selects.back().high() - part.selects.back().low() + 1;
      }
      field.bits = std::min<std::uint32_t>(field.bits, kMostFieldBits);
    }
    wired.channel.lay_out();
  }
}

const Description& ProbeFile::describe(const Layout& layout) const {
  try {
    return *Description::in(&protocol::Description::of(layout.text()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

Layout ProbeFile::layout() const {
  Layout result{.name = name};
  for (const WiredChannel& wired : channels) {
    result.channels.push_back(wired.channel);
    if (wired.channel.is_carrying) result.carried = carried;
  }
  return result;
}

}  // namespace ibscope::probe
