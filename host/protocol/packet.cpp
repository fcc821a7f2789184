#include "ibscope/protocol/packet.hpp"

#include <algorithm>

namespace ibscope::protocol {

Value read_bits(Bytes bytes, std::uint32_t bit, std::uint32_t bits) {
  if (bits != 0 && bit % 32 + bits <= 32 && bit / 32 * 4 + 4 <= bytes.size()) {
    return load_big<std::uint32_t>(&bytes[bit / 32 * 4]) << bit % 32 >> (32 - bits);
  }
  if (bits != 0 && bit % 8 + bits <= 64 && bit / 8 + 8 <= bytes.size())
    return load_big<std::uint64_t>(&bytes[bit / 8]) << bit % 8 >> (64 - bits);
  const std::uint32_t end = bit + bits;
  Value value = 0;
  for (std::uint32_t i = bit / 8; 8 * i < end; ++i) {
    const std::uint32_t taken = std::min(8U, end - 8 * i);
    const unsigned byte = i < bytes.size() ? bytes[i] : 0;
    value = value << taken | byte >> (8 - taken);
  }
  return value & ones(bits);
}

void write_bits(std::span<std::uint8_t> bytes, std::uint32_t bit, std::uint32_t bits, Value value) {
  for (std::uint32_t end = bit + bits; end > bit;) {
    const std::uint32_t byte = (end - 1) / 8;
    const std::uint32_t taken = end - std::max(bit, 8 * byte);
    const std::uint32_t shift = 8 * (byte + 1) - end;
    const unsigned mask = ((1U << taken) - 1) << shift;
    const unsigned part = static_cast<unsigned>(value) << shift & mask;
    bytes[byte] = static_cast<std::uint8_t>((bytes[byte] & ~mask) | part);
    value >>= taken;
    end -= taken;
  }
}

}  // namespace ibscope::protocol
