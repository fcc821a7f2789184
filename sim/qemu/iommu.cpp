#include "qemu/iommu.hpp"

#include "ibscope/bytes.hpp"

namespace ibscope::sim {
namespace {

// Where the q35 machine puts the registers.
constexpr std::uint64_t kCommandAndStatus = 0xFED9'0018;
constexpr std::uint64_t kRootTableAddress = 0xFED9'0020;
constexpr std::uint64_t kTranslationOn = 1ULL << 63;

constexpr std::uint64_t kAddressBits = 0x000F'FFFF'FFFF'F000;
constexpr std::uint64_t kPresent = 1;
constexpr std::uint64_t kContextBytes = 16;
constexpr std::uint64_t kTranslationType = 0xC;
constexpr std::uint64_t kPassThrough = 0x8;
constexpr std::uint64_t kAddressWidth = 0x7;
constexpr std::uint64_t kReadable = 1;
constexpr std::uint64_t kWritable = 2;
constexpr std::uint64_t kLargePage = 0x80;
constexpr unsigned kPageBits = 12;
constexpr unsigned kLevelBits = 9;

}  // namespace

void Iommu::follow(SystemBus& bus) {
  root_table_.reset();
  if ((bus.read64(kCommandAndStatus) & kTranslationOn) != 0)
    root_table_ = bus.read64(kRootTableAddress) & kAddressBits;
}

std::optional<std::uint64_t> Iommu::translate(const GuestRam& ram, std::uint8_t function,
                                              std::uint64_t address, bool write) const {
  if (!root_table_) return address;
  const auto word_at = [&ram](std::uint64_t place) {
    const std::uint8_t* const bytes = ram.locate(place, sizeof(std::uint64_t));
    return bytes != nullptr ? load_little<std::uint64_t>(bytes) : 0;
  };
  const std::uint64_t root = word_at(*root_table_);
  const std::uint64_t context = (root & kAddressBits) + function * kContextBytes;
  std::uint64_t entry = word_at(context);
  if ((root & entry & kPresent) == 0) return std::nullopt;
  if ((entry & kTranslationType) == kPassThrough) return address;

  const auto levels = static_cast<unsigned>(2 + (word_at(context + 8) & kAddressWidth));
  unsigned bits = kPageBits + levels * kLevelBits;
  if (bits >= 64 || address >> bits != 0) return std::nullopt;
  do {
    bits -= kLevelBits;
    entry = word_at((entry & kAddressBits) + (address >> bits) % (1U << kLevelBits) * sizeof entry);
    if ((entry & (write ? kWritable : kReadable)) == 0) return std::nullopt;
  } while (bits > kPageBits && (entry & kLargePage) == 0);
  return (entry & kAddressBits) + address % (1ULL << bits);
}

}  // namespace ibscope::sim
