// Reads the description that a ROM or a trace has, and makes fields of it. Neither is trusted.
#include "description.hpp"

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"

namespace ibscope::probe {
namespace {

using protocol::DescriptionLine;
using protocol::Format;
using protocol::Source;

// The header says in one byte where the payload starts.
constexpr std::uint32_t kLastBit = 8 * hw::kGranuleBytes * UINT8_MAX - kMostFieldBits;

bool take_for_field(const DescriptionLine& line, Field& field) {
  if (line.keyword() == "value") {
    field.values.push_back({line.name(1), line.number(2, UINT64_MAX)});
  } else if (line.keyword() == "bad") {
    field.bad_values.push_back(line.number(1, UINT64_MAX));
  } else {
    return false;
  }
  return true;
}

bool take_for_channel(const DescriptionLine& line, Channel& channel) {
  const std::string_view keyword = line.keyword();
  if (keyword == "stream") {
    channel.is_stream = true;
  } else if (keyword == "field" && channel.fields.size() < kMostFields) {
    channel.fields.push_back({line.name(1),
                              static_cast<std::uint32_t>(line.number(2, kMostFieldBits)),
                              static_cast<std::uint32_t>(line.number(3, kLastBit))});
  } else if (keyword == "answers") {
    channel.answers = Answers{line.name(1)};
  } else if (keyword == "key" && channel.answers) {
    channel.answers->key.emplace_back(line.name(1), line.name(2));
  } else if (keyword == "until" && channel.answers) {
    channel.answers->until = line.name(1);
  } else {
    return !channel.fields.empty() && take_for_field(line, channel.fields.back());
  }
  return true;
}

bool take_for_probe(const DescriptionLine& line, Layout& layout) {
  const std::string_view keyword = line.keyword();
  if (keyword == "name") {
    layout.name = line.name(1);
  } else if (keyword == "period") {
    layout.period_ps = line.number(1, UINT64_MAX);
  } else if (keyword == "unknowns") {
    layout.has_unknowns = true;
  } else if (keyword == "channel" && layout.channels.size() < kMostChannels) {
    layout.channels.push_back({line.name(1), static_cast<std::uint8_t>(line.number(2, 1))});
  } else if (keyword == "carries" && !layout.channels.empty()) {
    const protocol::FrontEnd& carried = protocol::front_end_named(line.name(1));
    layout.channels.back().is_carrying = true;
    layout.carried = layout.carried.value_or(carried.protocol);
    return carried.first_header && layout.carried == carried.protocol;
  } else {
    return !layout.channels.empty() && take_for_channel(line, layout.channels.back());
  }
  return true;
}

// A generated top describes an optional signal that the design lacks as a field of no bits.
void leave_out_absent_fields(Layout& layout) {
  for (Channel& channel : layout.channels)
    std::erase_if(channel.fields, [](const Field& field) { return field.bits == 0; });
  for (Channel& channel : layout.channels) {
    const auto asking = channel.answers ? layout.find(channel.answers->channel) : std::nullopt;
    if (!asking) channel.answers.reset();
    if (!asking || !channel.answers) continue;
    std::erase_if(channel.answers->key, [&](const auto& pair) {
      return !channel.find(pair.first) || !layout.channels[*asking].find(pair.second);
    });
    if (!channel.find(channel.answers->until)) channel.answers->until.clear();
  }
}

}  // namespace

std::unique_ptr<protocol::Description> read_description(std::span<const DescriptionLine> lines) {
  Layout layout;
  for (const DescriptionLine& line : lines) {
    if (!take_for_probe(line, layout)) line.refuse();
  }
  if (layout.channels.empty() || layout.name.empty())
    throw InputError("the description of the fields has no name or no channel");
  leave_out_absent_fields(layout);
  return std::make_unique<Description>(std::move(layout));
}

Description::Description(Layout described) : layout(std::move(described)) {
  name = layout.name;
  carried = layout.carried;
  has_own_frames = !std::ranges::all_of(layout.channels, &Channel::is_carrying);
  for (std::size_t i = 0; i < layout.channels.size(); ++i) add_fields(i);
}

void Description::add_fields(std::size_t number) {
  const Channel& channel = layout.channels[number];
  protocol::Field whole = protocol::whole_header(channel.name, header_of(number), 0);
  if (channel.is_carrying) {
    // Such a frame has no room for its channel, but each direction has only one.
    whole.operand.header =
        protocol::front_end(matched_protocol()).first_header.value_or(protocol::Header::kFrame);
    whole.guard = protocol::Guard{{Source::kDir, {}, 0, 1}, 1, channel.dir};
  }
  fields.push_back(whole);
  first_fields_.push_back(fields.size());

  for (std::size_t i = 0; i < channel.fields.size(); ++i) {
    const Field& given = channel.fields[i];
    protocol::Field& field = fields.emplace_back(
        protocol::Field{.name = keep(channel.name + '.' + given.name),
                        .operand = {Source::kHeader, header_of(number), given.at, given.bits},
                        .values = given.values});
    if (layout.has_unknowns)
      field.guard = protocol::Guard::of({{}, header_of(number), unknown_bit(i), 1}, 0);
    if (given.bits <= kWidestNumber) continue;
    field.format = Format::kBytes;
    field.operand.bit = given.at / 8 * 8;
    field.operand.bits = round_up(given.at % 8 + given.bits, 8U);
  }
}

std::optional<std::size_t> Description::channel_of(const Record& frame) const {
  const std::size_t number = protocol::read_field(frame.bytes, kChannel);
  const bool is_own = frame.is_packet() && frame.protocol == hw::Protocol::kProbe &&
                      !frame.bytes.empty() && number < layout.channels.size();
  return is_own ? std::optional(number) : std::nullopt;
}

}  // namespace ibscope::probe
