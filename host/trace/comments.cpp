#include "comments.hpp"

#include <zlib.h>

#include <set>

namespace ibscope::trace {
namespace {

std::uint32_t comment_checksum(std::string_view text) {
  return static_cast<std::uint32_t>(crc32_z(0, bytes_of_text(text).data(), text.size()));
}

bool lists_own_comments(std::uint16_t code, Bytes value) {
  return code == kOptionOwnComments && value.size() >= 4 &&
         load_little<std::uint32_t>(value.data()) == local::kMagic;
}

// Gives each option but our list, with its comment if it is one.
template <typename Visitor>
void for_each_with_comment(const InputFile& file, ByteOrder order, const Block& block,
                           Visitor visit) {
  const Bytes options =
      block.body.subspan(options_start(file, order, block).value_or(block.body.size()));
  std::set<std::uint32_t> ours;
  for_each_option(file, order, options, [&ours](std::uint16_t code, Bytes value) {
    if (!lists_own_comments(code, value)) return;
    for (std::size_t at = 4; at + 4 <= value.size(); at += 4)
      ours.insert(load_little<std::uint32_t>(&value[at]));
  });
  for_each_option(file, order, options, [&](std::uint16_t code, Bytes value) {
    if (lists_own_comments(code, value)) return;
    const std::string_view text = text_of(value);
    std::optional<Comment> comment;
    if (code == pcapng::kOptionComment &&
        (block.type == pcapng::kSection || text != kTriggerComment))
      comment = Comment{std::string(text), ours.contains(comment_checksum(text))};
    visit(code, value, comment);
  });
}

}  // namespace

std::optional<std::size_t> options_start(const InputFile& file, ByteOrder order,
                                         const Block& block) {
  const bool is_packet =
      block.type == pcapng::kEnhancedPacket || block.type == pcapng::kObsoletePacket;
  if (!is_packet && block.type != pcapng::kSection) return std::nullopt;
  std::size_t start = is_packet ? pcapng::kPacketFieldBytes : pcapng::kSectionFieldBytes;
  if (is_packet && start <= block.body.size())
    start += round_up<std::size_t>(order.u32(block.body, 12), 4);
  if (start > block.body.size()) file.fail("a block is too short for its contents");
  return start;
}

std::vector<Comment> comments_in(const InputFile& file, ByteOrder order, const Block& block) {
  std::vector<Comment> found;
  for_each_with_comment(file, order, block,
                        [&found](std::uint16_t, Bytes, const std::optional<Comment>& comment) {
                          if (comment) found.push_back(*comment);
                        });
  return found;
}

OptionList edited_options(const InputFile& file, ByteOrder order, const Block& block,
                          const CommentEdit& edit) {
  OptionList options(order);
  std::set<std::string> texts;
  std::vector<std::uint32_t> own_list{local::kMagic};
  const auto note = [&](const Comment& comment) {
    texts.insert(comment.text);
    if (comment.is_ours) own_list.push_back(comment_checksum(comment.text));
  };
  for_each_with_comment(
      file, order, block,
      [&](std::uint16_t code, Bytes value, const std::optional<Comment>& comment) {
        if (comment && edit.removes && edit.removes(*comment)) return;
        options.add(code, value);
        if (comment) note(*comment);
      });
  for (const Comment& comment : edit.added) {
    if (comment.text.empty() || texts.contains(comment.text)) continue;
    options.add_comment(comment.text);
    note(comment);
  }
  if (own_list.size() > 1) {
    std::vector<std::uint8_t> value(4 * own_list.size());
    for (std::size_t i = 0; i < own_list.size(); ++i) store_little(&value[4 * i], own_list[i]);
    options.add(kOptionOwnComments, value);
  }
  return options;
}

}  // namespace ibscope::trace
