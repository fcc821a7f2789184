#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "blocks.hpp"
#include "ibscope/trace/annotate.hpp"

// The comments of a section header or a packet block, and which of them are ours.
namespace ibscope::trace {

// A local-use option: our magic, then the CRC-32 of each of the block's comments that is ours.
// Wireshark drops it when it saves, so a comment that it may have changed is no longer ours.
inline constexpr std::uint16_t kOptionOwnComments = 0x8049;

struct CommentEdit {
  std::function<bool(const Comment&)> removes;
  std::vector<Comment> added;
};

// Where the options start in the body. Nothing for a block that cannot have comments.
std::optional<std::size_t> options_start(const InputFile& file, ByteOrder order,
                                         const Block& block);

// Without the trigger's.
std::vector<Comment> comments_in(const InputFile& file, ByteOrder order, const Block& block);

// All options of the block, with its comments changed.
OptionList edited_options(const InputFile& file, ByteOrder order, const Block& block,
                          const CommentEdit& edit);

}  // namespace ibscope::trace
