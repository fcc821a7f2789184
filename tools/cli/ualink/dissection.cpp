#include "ualink/dissection.hpp"

#include <bit>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::ualink {
namespace {

using cli::Dissection;

Dissection::Condition equals(const protocol::HeaderField& field, std::uint32_t value) {
  return {field.bit, field.bits, value};
}

Dissection::Field dissected(const protocol::HeaderField& field) {
  Dissection::Field result{std::string(field.name), field.bit, field.bits};
  if (const std::uint32_t bit = upli::presence_bit(field); bit != 0) {
    const auto last = upli::kPresent.bit + upli::kPresent.bits - 1;
    result.conditions.push_back({last - std::countr_zero(bit), 1, 1});
  }
  if (field.name == upli::kCmd.name) {
    for (const upli::CommandInfo& command : upli::kCommands)
      result.values.push_back({std::string(upli::command_name(command.code)), command.code});
  } else if (field.name == upli::kChannel.name) {
    for (const upli::ChannelInfo& channel : upli::kChannels)
      result.values.push_back({std::string(channel.name), result.values.size()});
  }
  return result;
}

}  // namespace

std::optional<Dissection> upli_dissection(const protocol::Description* description) {
  Dissection all{"upli", protocol::front_end(hw::Protocol::kUalink).link_type};
  for (const protocol::HeaderField& field : upli::kFields) all.fields.push_back(dissected(field));
  const Dissection::Condition has_added = equals(upli::kVersion, upli::kAddedVersion);
  for (const protocol::Field& field : protocol::fields_in(description)) {
    if (field.operand.header != upli::kAddedHeader || !field.guard) continue;
    all.fields.push_back(
        {std::string(field.name),
         8 * upli::kFrameBytes + field.operand.bit,
         field.operand.bits,
         {has_added, equals(upli::kChannel, static_cast<std::uint32_t>(field.guard->value))}});
  }
  all.fields.push_back({.name = "upli.data",
                        .bit = 8 * upli::kFrameBytes,
                        .conditions = {equals(upli::kVersion, upli::kFrameVersion)},
                        .is_payload = true});
  all.fields.push_back({.name = "upli.data",
                        .bit = 8 * (upli::kFrameBytes + upli::kAddedBytes),
                        .conditions = {has_added},
                        .is_payload = true});
  return all;
}

}  // namespace ibscope::ualink
