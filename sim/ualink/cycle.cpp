#include "ualink/cycle.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint32_t kWireWordBits = 32;

void put_wires(std::span<std::uint32_t> wires, std::uint32_t at, std::uint32_t bits,
               std::uint64_t value) {
  for (std::uint32_t done = 0; done < bits;) {
    const std::uint32_t shift = (at + done) % kWireWordBits;
    const std::uint32_t taken = std::min(bits - done, kWireWordBits - shift);
    const auto mask = static_cast<std::uint32_t>(protocol::ones(taken)) << shift;
    std::uint32_t& word = wires[(at + done) / kWireWordBits];
    word = (word & ~mask) | (static_cast<std::uint32_t>(value >> done) << shift & mask);
    done += taken;
  }
}

std::uint64_t take_wires(std::span<const std::uint32_t> wires, std::uint32_t at,
                         std::uint32_t bits) {
  std::uint64_t value = 0;
  for (std::uint32_t done = 0; done < bits;) {
    const std::uint32_t shift = (at + done) % kWireWordBits;
    value |= std::uint64_t{wires[(at + done) / kWireWordBits] >> shift} << done;
    done += kWireWordBits - shift;
  }
  return value & static_cast<std::uint64_t>(protocol::ones(bits));
}

}  // namespace

void Cycle::set(upli::Signal signal, std::uint64_t value, std::uint32_t port) {
  const upli::SignalInfo& wire = upli::info(signal);
  put_wires(wires, wire.at + port * wire.bits, wire.bits, value);
  known.set(static_cast<std::size_t>(signal));
}

void Cycle::set_data(upli::Signal signal, Bytes data) {
  for (std::uint32_t i = 0; i < upli::info(signal).bits / 8; ++i)
    put_wires(wires, upli::info(signal).at + 8 * i, 8, i < data.size() ? data[i] : 0);
  known.set(static_cast<std::size_t>(signal));
}

std::uint64_t Cycle::get(upli::Signal signal, std::uint32_t port) const {
  const upli::SignalInfo& wire = upli::info(signal);
  return take_wires(wires, wire.at + port * wire.bits, wire.bits);
}

std::vector<std::uint8_t> Cycle::data(upli::Signal signal) const {
  std::vector<std::uint8_t> bytes(upli::info(signal).bits / 8);
  for (std::uint32_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<std::uint8_t>(take_wires(wires, upli::info(signal).at + 8 * i, 8));
  return bytes;
}

}  // namespace ibscope::sim
