#include "group_builder.hpp"

#include <infiniband/mad.h>

#include <algorithm>
#include <deque>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::protocol {
namespace {

using Mad = std::array<std::uint8_t, kMadPacketBytes>;

// libibmad keeps its table to itself, so we see which bits a field is written to and read from.
std::pair<std::uint32_t, std::uint32_t> extent_of(MAD_FIELDS field) {
  Mad ones{};
  ones.fill(0xFF);
  Mad written{};
  mad_encode_field(written.data(), field, ones.data());
  std::uint32_t first = 0;
  std::uint32_t bits = 0;
  for (std::uint32_t byte = 0; byte < written.size(); ++byte) {
    for (std::uint32_t bit = 0; bit < 8 && written[byte] != 0; ++bit) {
      Mad probe{};
      Mad value{};
      probe[byte] = static_cast<std::uint8_t>(0x80 >> bit);
      mad_decode_field(probe.data(), field, value.data());
      if (value != Mad{} && bits++ == 0) first = 8 * byte + bit;
    }
  }
  return {first, bits};
}

Format format_of(std::string_view name, std::uint32_t bits) {
  if (name == "text") return Format::kText;
  if (name == "ipv4") return Format::kIpv4;
  if (name == "bytes" || bits > 128) return Format::kBytes;
  return bits == 128 ? Format::kGid : Format::kInteger;
}

}  // namespace

GroupBuilder& GroupBuilder::group(std::string prefix, std::vector<Place> places) {
  prefix_ = std::move(prefix);
  groups_.push_back({std::move(places)});
  return *this;
}

void GroupBuilder::add(std::string_view name, std::uint32_t bit, std::uint32_t bits,
                       std::string_view format_name) {
  static std::deque<std::string> names;
  const Format format = format_of(format_name, bits);
  const Source source = format == Format::kText ? Source::kHeaderText : Source::kHeader;
  groups_.back().fields.push_back(
      {names.emplace_back(prefix_ + std::string(name)), format, {source, Header::kMad, bit, bits}});
}

GroupBuilder& GroupBuilder::at(std::uint32_t byte, std::string_view members) {
  std::uint32_t bit = 8 * byte;
  for (const std::string_view member : split(members, ' ')) {
    const auto parts = split(member, ':');
    const auto bits = static_cast<std::uint32_t>(parse_number(parts.at(1)));
    if (parts[0] != "-") add(parts[0], bit, bits, parts.size() > 2 ? parts[2] : "");
    bit += bits;
  }
  return *this;
}

GroupBuilder& GroupBuilder::presence() {
  at(0, ":32");
  groups_.back().fields.back().is_alias = true;
  return *this;
}

GroupBuilder& GroupBuilder::library(int first, std::string_view names, bool aliases) {
  for (const std::string_view member : split(names, ' ')) {
    const auto field = static_cast<MAD_FIELDS>(first++);
    if (member == "-") continue;
    const auto parts = split(member, ':');
    const std::string own_name = lower_case(mad_field_name(field));
    const auto [bit, bits] = extent_of(field);
    add(parts[0] == "=" ? own_name : parts[0], bit, bits, parts.size() > 1 ? parts[1] : "");
    if (!aliases || parts[0] == "=" || parts[0] == own_name) continue;
    add(own_name, bit, bits, "");
    groups_.back().fields.back().is_alias = true;
  }
  return *this;
}

std::vector<FieldGroup> GroupBuilder::finish() {
  for (FieldGroup& group : groups_) {
    for (Field& field : group.fields) field.places = group.places;
  }
  return std::move(groups_);
}

}  // namespace ibscope::protocol
