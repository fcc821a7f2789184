#include "qemu/pci_proxy.hpp"

#include <fmt/core.h>

#include <array>

#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

enum class Command : std::uint32_t {
  kMemoryMap,
  kReply,
  kConfigWrite,
  kConfigRead,
  kBarWrite,
  kBarRead,
  kInterruptDescriptors,
  kReset
};

struct Header {
  Command command;
  std::uint32_t padding;
  std::uint64_t body_bytes;
};

constexpr std::size_t kMostRegions = 8;

struct MemoryMap {
  std::array<std::uint64_t, kMostRegions> addresses;
  std::array<std::uint64_t, kMostRegions> sizes;
  std::array<std::uint64_t, kMostRegions> offsets;
};

struct ConfigAccess {
  std::uint32_t offset;
  std::uint32_t value;
  std::uint32_t bytes;
};

struct BarAccess {
  std::uint64_t address;
  std::uint64_t value;
  std::uint32_t bytes;
  std::uint32_t is_memory;
};

[[noreturn]] void fail(const Header& header) {
  throw IoError(
      fmt::format("QEMU sent command {} of {} bytes, which is not the PCI proxy protocol of 7.2",
                  static_cast<std::uint32_t>(header.command), header.body_bytes));
}

// The registers are 32 bits wide. A PCIe core splits a wider access, and refuses a narrower one.
std::uint64_t access_bar(Card& card, const BarAccess& access, bool write) {
  if (access.bytes % 4 != 0 || access.address % 4 != 0) return UINT64_MAX;
  std::uint64_t value = 0;
  for (std::uint32_t at = 0; at < access.bytes && at < sizeof value; at += 4) {
    if (write) {
      card.write(access.address + at, static_cast<std::uint32_t>(access.value >> 8 * at));
    } else {
      value |= std::uint64_t{card.read(access.address + at)} << 8 * at;
    }
  }
  return value;
}

class Message {
 public:
  explicit Message(const Socket& socket) : socket_(socket) { receive(header_); }

  void serve(Card& card) {
    switch (header_.command) {
      case Command::kMemoryMap:
        return map_ram(card.ram);
      case Command::kConfigWrite:
      case Command::kConfigRead:
        return access_config(card);
      case Command::kBarWrite:
      case Command::kBarRead:
        return reply(access_bar(card, body<BarAccess>(), header_.command == Command::kBarWrite));
      case Command::kInterruptDescriptors:
        return;
      case Command::kReset:
        card.reset();
        return reply(0);
      default:
        fail(header_);
    }
  }

 private:
  template <typename T>
  void receive(T& value) {
    socket_.receive(std::as_writable_bytes(std::span(&value, 1)), descriptors_);
  }

  template <typename Body>
  Body body() {
    if (header_.body_bytes != sizeof(Body)) fail(header_);
    Body value{};
    receive(value);
    return value;
  }

  void reply(std::uint64_t value) const {
    const struct {
      Header header;
      std::uint64_t value;
    } message{{Command::kReply, 0, sizeof value}, value};
    socket_.send({reinterpret_cast<const char*>(&message), sizeof message});
  }

  void map_ram(GuestRam& ram) {
    const auto map = body<MemoryMap>();
    ram.clear();
    for (std::size_t i = 0; i < descriptors_.size(); ++i)
      ram.add(map.addresses.at(i), map.sizes.at(i), descriptors_[i].get(), map.offsets.at(i));
  }

  void access_config(Card& card) {
    const auto access = body<ConfigAccess>();
    if (access.bytes == 0 || access.bytes > sizeof access.value) fail(header_);
    if (header_.command == Command::kConfigRead)
      return reply(card.read_config(access.offset, access.bytes));
    // The answer goes first, since the card may have to ask QEMU about its IOMMU.
    reply(0);
    card.write_config(access.offset, access.value, access.bytes);
  }

  const Socket& socket_;
  Header header_{};
  std::vector<Descriptor> descriptors_;
};

}  // namespace

void serve_proxy_message(const Socket& socket, Card& card) { Message(socket).serve(card); }

}  // namespace ibscope::sim
