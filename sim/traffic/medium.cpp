#include "traffic/medium.hpp"

#include "ibscope/protocol/builder.hpp"

namespace ibscope::sim {
namespace {

class InfinibandMedium final : public Medium {
 public:
  explicit InfinibandMedium(const LinkSpeed& speed) : speed_(speed) {}

  // A switch sets FECN, which the ICRC does not cover.
  bool wrap(Packet& packet, Purpose purpose) const override {
    using namespace protocol;
    if (purpose != Purpose::kMarked) return true;
    const std::uint32_t bth_at = Layout::of_base_headers(packet.bytes).offset(Header::kBth);
    write_bits(packet.bytes, 8 * bth_at + kBthFecn.bit, kBthFecn.bits, 1);
    reseal_variant_crc(packet.bytes);
    return true;
  }

  // EBP, a bad last CRC, a bad ICRC, or a word too many.
  void spoil(Packet& packet, Random& random) const override {
    std::vector<std::uint8_t>& bytes = packet.bytes;
    const std::uint64_t fault = random.below(packet.kind == Kind::kLinkPacket ? 2 : 4);
    if (fault == 0) {
      packet.marked_bad = true;
    } else if (fault == 1) {
      bytes.back() ^= 1;
    } else {
      if (fault == 2) {
        bytes[bytes.size() - protocol::kVcrcBytes - 1] ^= 1;
      } else {
        bytes.resize(bytes.size() + 4);
      }
      protocol::reseal_variant_crc(bytes);
    }
  }

  [[nodiscard]] std::uint64_t busy_ns(const Packet& packet) const override {
    return speed_.symbols_for(packet.bytes.size()) * speed_.symbol_ns();
  }

 private:
  LinkSpeed speed_;
};

}  // namespace

std::unique_ptr<Medium> infiniband_medium(const LinkSpeed& speed) {
  return std::make_unique<InfinibandMedium>(speed);
}

}  // namespace ibscope::sim
