#include "feed/fed_event.hpp"

#include "ibscope/bytes.hpp"

namespace ibscope::sim {

FedEvent::FedEvent(const Record& record, std::uint64_t start_ns, std::uint32_t padding)
    : kind(record.kind),
      errors(record.errors),
      time_ns(record.time_ns - start_ns),
      bytes(record.bytes.begin(), record.bytes.end()) {
  using protocol::Header;
  if (kind == Kind::kLinkState) {
    bytes.resize(sizeof(std::uint32_t));
    store_little<std::uint32_t>(bytes.data(), record.link_state.pack());
  }
  if (!record.is_packet()) return;

  const protocol::Layout layout(record);
  const auto note = [&](Header header) {
    if (!layout.has(header)) return;
    has_header |= 1U << protocol::anchor_of(header);
    header_words[protocol::anchor_of(header)] =
        static_cast<std::uint8_t>((padding + layout.offset(header)) / sizeof(std::uint32_t));
  };
  for (std::size_t named = 0; named < protocol::kHeaders.size(); ++named)
    note(static_cast<Header>(named));
  for (std::uint32_t anchor = 0; anchor < protocol::kAnchors; ++anchor)
    note(protocol::own_header(record.protocol, anchor));
  if (layout.has(Header::kPayload))
    payload_end = padding + layout.offset(Header::kPayload) + layout.payload_bytes();
}

}  // namespace ibscope::sim
