#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ibscope/protocol/fields.hpp"

// What MADs carry. An attribute stays raw, and its fields are read where they lie.
namespace ibscope::protocol {

namespace mad {
enum Class : std::uint8_t {
  kSubnet = 0x01,
  kAdministration = 0x03,
  kPerformance = 0x04,
  kCommunication = 0x07,
  kDirected = 0x81
};
enum Method : std::uint8_t {
  kSend = 0x03,
  kTrap = 0x05,
  kReport = 0x06,
  kTrapRepress = 0x07,
  kResponse = 0x80
};
enum Cm : std::uint16_t {
  kReq = 0x10,
  kMra,
  kRej,
  kRep,
  kRtu,
  kDreq,
  kDrep,
  kSidrReq,
  kSidrRep,
  kLap,
  kApr
};
inline constexpr std::uint32_t kRmppAt = 24;
inline constexpr std::uint32_t kSaHeaderAt = 36;
inline constexpr std::uint32_t kSaDataAt = 56;
// In a directed route, the top bit of the status is the direction.
inline constexpr std::uint32_t kDirectionBit = 0x8000;
}  // namespace mad

// The fields of one attribute or class header. All have the same places.
struct FieldGroup {
  std::vector<Place> places;
  std::vector<Field> fields;
};

std::span<const FieldGroup> attribute_groups();

// As in "SubnGet" and "NodeInfo". Those that have no name are given in hexadecimal.
std::string method_name(std::uint8_t management_class, std::uint8_t method);
std::string attribute_name(std::uint8_t management_class, std::uint16_t attribute);

}  // namespace ibscope::protocol
