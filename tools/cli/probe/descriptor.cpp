#include "front_end_hooks.hpp"
#include "ibscope/protocol/probe.hpp"

namespace ibscope::probe {
namespace {

std::optional<cli::Dissection> probe_dissection(const protocol::Description* any) {
  const Description* const description = Description::in(any);
  if (description == nullptr || !description->has_own_frames) return std::nullopt;
  const Layout& layout = description->layout;
  // Wireshark may have a protocol of the probe's own name, such as i2c.
  cli::Dissection dissection{layout.name + "_probe", kLinkType};
  for (std::uint32_t number = 0; number < layout.channels.size(); ++number) {
    const Channel& channel = layout.channels[number];
    if (channel.is_carrying) continue;
    const std::string name = layout.name + '.' + channel.name;
    const cli::Dissection::Condition is_of_channel{kChannel.bit, kChannel.bits, number};
    dissection.fields.push_back({.name = name, .conditions = {is_of_channel}});
    for (std::size_t i = 0; i < channel.fields.size(); ++i) {
      const Field& field = channel.fields[i];
      dissection.fields.push_back({name + '.' + field.name,
                                   field.at,
                                   field.bits,
                                   {is_of_channel, {unknown_bit(i), 1, 0}},
                                   field.values});
    }
    if (channel.is_stream && !channel.find("payload")) {
      dissection.fields.push_back({.name = name + ".payload",
                                   .bit = 8 * channel.head_bytes(),
                                   .conditions = {is_of_channel},
                                   .is_payload = true});
    }
  }
  return dissection;
}

}  // namespace

const cli::FrontEnd& cli_descriptor() {
  static constexpr cli::FrontEnd kFrontEnd{.dissection = probe_dissection};
  return kFrontEnd;
}

}  // namespace ibscope::probe
