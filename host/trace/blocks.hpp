#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "container.hpp"
#include "formats.hpp"
#include "ibscope/trace/output_file.hpp"

// The blocks and options of a pcapng file.
namespace ibscope::trace {

struct Block {
  std::uint32_t type;
  Bytes whole;
  Bytes body;
};

// The one at the file's position, which stays. A section header sets the byte order.
inline Block next_block(InputFile& file, ByteOrder& order) {
  const Bytes start = file.need(pcapng::kBlockOverhead, "a block header");
  if (load_little<std::uint32_t>(start.data()) == pcapng::kSection) {
    order.big = load_big<std::uint32_t>(&start[8]) == pcapng::kByteOrderMagic;
    if (order.u32(start, 8) != pcapng::kByteOrderMagic)
      file.fail("a section has no byte order mark");
  }
  const std::uint32_t length = order.u32(start, 4);
  if (length < pcapng::kBlockOverhead || length % 4 != 0)
    file.fail(fmt::format("a block cannot be {} bytes long", length));
  const Bytes whole = bounded(file, length, "a block");
  if (order.u32(whole, length - 4) != length) file.fail("a block's two length fields disagree");
  return {order.u32(whole, 0), whole, whole.subspan(8, length - pcapng::kBlockOverhead)};
}

// Wireshark numbers more than packets.
constexpr bool takes_a_frame_number(std::uint32_t type) {
  return type == pcapng::kEnhancedPacket || type == pcapng::kObsoletePacket ||
         type == pcapng::kSimplePacket || type == pcapng::kJournal || type == pcapng::kCustom ||
         type == pcapng::kCustomUncopied;
}

template <typename Visitor>
void for_each_option(const InputFile& file, ByteOrder order, Bytes options, Visitor visit) {
  while (options.size() >= 4 && order.u16(options, 0) != 0) {
    const std::size_t length = order.u16(options, 2);
    const std::size_t total = 4 + round_up<std::size_t>(length, 4);
    if (options.size() < total)
      file.fail(fmt::format("a block has {} bytes for contents of {}", options.size(), total));
    visit(order.u16(options, 0), options.subspan(4, length));
    options = options.subspan(total);
  }
}

inline std::string_view text_of(Bytes bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return text.substr(0, text.find('\0'));
}

// Puts options together, and ends their list.
class OptionList {
 public:
  explicit OptionList(ByteOrder order = {}) : order_(order) {}

  void add(std::uint16_t code, Bytes value) {
    const Bytes kept = value.first(std::min<std::size_t>(value.size(), UINT16_MAX));
    const std::size_t at = bytes_.empty() ? 0 : bytes_.size() - 4;
    bytes_.resize(at + 4 + round_up<std::size_t>(kept.size(), 4) + 4);
    order_.store(&bytes_[at], code);
    order_.store(&bytes_[at + 2], static_cast<std::uint16_t>(kept.size()));
    std::ranges::copy(kept, &bytes_[at + 4]);
  }
  void add_comment(std::string_view text) { add(pcapng::kOptionComment, bytes_of_text(text)); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  ByteOrder order_;
  std::vector<std::uint8_t> bytes_;
};

// Zeroed room for a block's body, to be filled before any other call on the file.
inline std::uint8_t* add_block(OutputFile& file, std::uint32_t type, std::size_t body_bytes,
                               ByteOrder order = {}) {
  const auto total =
      static_cast<std::uint32_t>(round_up<std::size_t>(body_bytes, 4) + pcapng::kBlockOverhead);
  std::uint8_t* const start = file.append(total).data();
  order.store(start, type);
  order.store(start + 4, total);
  order.store(start + total - 4, total);
  return start + 8;
}

inline std::uint8_t* add_local_block(OutputFile& file, local::Part part, std::size_t part_bytes,
                                     ByteOrder order = {}) {
  std::uint8_t* const body =
      add_block(file, local::kBlockType, local::kPrefixBytes + part_bytes, order);
  store_little(body, local::kMagic);
  store_little(body + 4, part);
  store_little(body + 6, local::kVersion);
  return body + local::kPrefixBytes;
}

}  // namespace ibscope::trace
