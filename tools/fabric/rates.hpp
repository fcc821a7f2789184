#pragma once

#include <string_view>

#include "fabric/fabric.hpp"

// Widths and speeds, with their codes and their names in each format.
namespace ibscope::fabric {

// In a port's capabilities, and the last in their second word.
inline constexpr std::uint32_t kHasExtendedSpeeds = 1 << 14;
inline constexpr std::uint32_t kHasMoreCapabilities = 1 << 15;
inline constexpr std::uint32_t kHasExtendedSpeeds2 = 1 << 11;

// An extended code from here on is in PortInfo's second field for them, LinkSpeedExtActive2.
inline constexpr std::uint32_t kFirstExtendedCode2 = 16;

inline constexpr std::uint32_t kFdr10Bit = 1;

inline bool is_fdr10(const Attribute& vendor_port_info) {
  return (vendor_port_info.get(IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F).value_or(0) & kFdr10Bit) != 0;
}

struct Width {
  std::uint32_t code;
  std::uint32_t lanes;
};
inline constexpr std::array<Width, 5> kWidths{{{1, 1}, {16, 2}, {2, 4}, {4, 8}, {8, 12}}};

struct Speed {
  std::string_view name;
  std::string_view gbps;  // Of a lane, as OpenSM and IBDM write it
  std::uint32_t code;
  std::uint32_t extended_code;
  bool is_fdr10;
  // Of a lane: what is left for packets, and what is on the line with its code and FEC.
  double data_gbps;
  double line_gbps;
};
// In rising order.
inline constexpr std::array<Speed, 9> kSpeeds{
    {{"SDR", "2.5", 1, 0, false, 2, 2.5},
     {"DDR", "5", 2, 0, false, 4, 5},
     {"QDR", "10", 4, 0, false, 8, 10},
     {"FDR10", "FDR10", 4, 0, true, 10, 10.3125},
     {"FDR", "14", 4, 1, false, 14.0625 * 64 / 66, 14.0625},
     {"EDR", "25", 4, 2, false, 25, 25.78125},
     {"HDR", "50", 4, 4, false, 50, 53.125},
     {"NDR", "100", 4, 8, false, 100, 106.25},
     {"XDR", "200", 4, 32, false, 200, 212.5}}};

struct Rate {
  // From words such as "4x" and "QDR". One that is not in the tables keeps its name.
  static Rate named(std::string_view width, std::string_view speed);
  // From one word, such as "4xQDR". Nothing if it is no rate.
  static std::optional<Rate> parse(std::string_view word);

  // As in "4x" and "QDR". Empty if the source does not show it.
  [[nodiscard]] std::string width_name() const;
  [[nodiscard]] std::string speed_name() const;
  [[nodiscard]] std::optional<std::uint32_t> lanes() const;
  // As in "4xQDR", with a question mark for what is not shown.
  [[nodiscard]] std::string text() const;
  // In width or speed, where both show it.
  [[nodiscard]] bool differs_from(const Rate& other) const;

  // They point into the tables, so they can be compared. Null if not shown, or in no table.
  const Width* width = nullptr;
  const Speed* speed = nullptr;
  RateNames unknown;
};

// In any letter case: "4x"; and "QDR", "10" or "10G". Null for anything else.
const Width* width_named(std::string_view text);
const Speed* speed_named(std::string_view text);

// What the port says, or else the one at the other end.
Rate rate_of(const Fabric& fabric, End end);

void set_rate(Fabric& fabric, End end, const Rate& rate);
// The most that both ends support.
Rate best_rate(const Fabric& fabric, End one, End other);

}  // namespace ibscope::fabric
