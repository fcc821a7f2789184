#include "interface.hpp"

#include <charconv>

#include "blocks.hpp"
#include "ibscope/protocol/description.hpp"
#include "omitted_text.hpp"

namespace ibscope::trace {
namespace {

void read_card(std::string_view name, Interface& interface) {
  if (!name.starts_with(kCardMark)) return;
  std::uint8_t card = 0;
  const auto [end, error] =
      std::from_chars(name.data() + kCardMark.size(), name.data() + name.size(), card);
  const std::string_view rest = name.substr(end - name.data());
  if (error != std::errc() || card >= kMostCards || !rest.starts_with(": ")) return;
  interface.card = card;
  interface.card_name = rest.substr(2);
}

}  // namespace

Interface Interface::of(const InputFile& file, ByteOrder order, Bytes body) {
  Interface read{.link_type = order.u16(body, 0)};
  if (order.u32(body, 4) != 0) read.snapshot_bytes = order.u32(body, 4);
  for_each_option(file, order, body.subspan(8), [&](std::uint16_t code, Bytes value) {
    if (code == pcapng::kOptionName) {
      read_card(text_of(value), read);
    } else if (code == pcapng::kOptionDescription) {
      read.declared = parse_interface_description(text_of(value));
    } else if (code == pcapng::kOptionComment && text_of(value).starts_with(kDescriptionMark)) {
      try {
        read.description =
            &protocol::Description::of(text_of(value).substr(kDescriptionMark.size()));
      } catch (const InputError& error) {
        file.fail(error.what());
      }
    } else if (code == pcapng::kOptionFcsLength && value.size() == 1) {
      // The specification counts bits in its text, and bytes in its example.
      read.fcs_bytes = value[0] < 8 ? value[0] : value[0] / 8;
    } else if (code == pcapng::kOptionTimeOffset && value.size() == 8) {
      read.offset_ns = order.load<std::uint64_t>(value, 0) * kNsPerSecond;
    } else if (code == pcapng::kOptionResolution && value.size() == 1) {
      const bool binary = (value[0] & 0x80) != 0;
      const int exponent = value[0] & 0x7F;
      if (!binary && exponent > 30) file.fail("an interface's time resolution is too fine");
      read.ticks_per_second = 1;
      for (int i = 0; i < exponent; ++i) read.ticks_per_second *= binary ? 2 : 10;
    }
  });
  if (!read.declared) read.card.reset();
  return read;
}

// Wireshark's tools change only the block's time: editcap -t shifts it, and mergecap and tshark -w
// cut it to whole seconds or microseconds. So the block gives the ticks, and the ERF header what
// lies between two ticks.
std::uint64_t Interface::converted(std::uint64_t ticks, std::uint64_t erf_ns) const {
  const auto to_ns = [this](hw::Uint128 count) {
    return static_cast<std::uint64_t>(count * kNsPerSecond / ticks_per_second);
  };
  const std::uint64_t block_ns = offset_ns + to_ns(ticks);
  if (erf_ns == 0 || ticks_per_second > kNsPerSecond) return block_ns;
  // libpcap rounds to the nearest microsecond.
  constexpr std::uint64_t kMostRoundedUpNs = 500;
  if (block_ns >= erf_ns && block_ns - erf_ns <= kMostRoundedUpNs) return erf_ns;
  return block_ns + (erf_ns - to_ns(erf_ns * ticks_per_second / kNsPerSecond));
}

}  // namespace ibscope::trace
