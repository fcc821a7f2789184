// Where a frame has its fields, and the text that says so. rtl/probe/probe_pkg.sv has the same
// rules for the places.
#include <fmt/core.h>

#include <algorithm>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/protocol/probe.hpp"

namespace ibscope::probe {
namespace {

template <typename Named>
std::optional<std::size_t> index_of(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found == all.end() ? std::nullopt : std::optional<std::size_t>(found - all.begin());
}

std::string answers_text(const Answers& answers) {
  std::string text = fmt::format("answers {}\n", answers.channel);
  for (const auto& [own, theirs] : answers.key) text += fmt::format("key {} {}\n", own, theirs);
  if (!answers.until.empty()) text += fmt::format("until {}\n", answers.until);
  return text;
}

}  // namespace

void Channel::lay_out() {
  std::uint32_t free = unknown_bit(fields.size());
  for (Field& field : fields) {
    field.at = protocol::place_field(free, field.bits);
    free = field.at + field.bits;
  }
}

std::uint32_t Channel::head_bytes() const {
  if (is_carrying) return 0;
  const std::uint32_t bits = fields.empty() ? kHeaderBits : fields.back().at + fields.back().bits;
  return round_up<std::uint32_t>(divide_up(bits, 8U), is_stream ? hw::kGranuleBytes : 1);
}

std::optional<std::size_t> Channel::find(std::string_view field) const {
  return index_of(fields, field);
}

std::optional<std::size_t> Layout::find(std::string_view channel) const {
  return index_of(channels, channel);
}

std::string Layout::text() const {
  return text({[this] { return std::to_string(period_ps); },
               [this](std::size_t channel, std::size_t field) {
                 return std::to_string(channels[channel].fields[field].bits);
               },
               [this](std::size_t channel, std::size_t field) {
                 return std::to_string(channels[channel].fields[field].at);
               }});
}

std::string Layout::text(const Numbers& numbers) const {
  std::string text = fmt::format("probe 1\nname {}\nperiod {}\n", name, numbers.period_ps());
  if (has_unknowns) text += "unknowns\n";
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const Channel& channel = channels[i];
    text += fmt::format("channel {} {}\n", channel.name, channel.dir);
    if (channel.is_stream) text += "stream\n";
    if (channel.is_carrying)
      text +=
          fmt::format("carries {}\n", protocol::front_end(carried.value_or(hw::Protocol{})).name);
    for (std::size_t j = 0; j < channel.fields.size(); ++j) {
      const Field& field = channel.fields[j];
      text += fmt::format("field {} {} {}\n", field.name, numbers.bits(i, j), numbers.at(i, j));
      for (const auto& [word, value] : field.values)
        text += fmt::format("value {} {}\n", word, value);
      for (const std::uint64_t value : field.bad_values) text += fmt::format("bad {}\n", value);
    }
    if (channel.answers) text += answers_text(*channel.answers);
  }
  return text;
}

}  // namespace ibscope::probe
