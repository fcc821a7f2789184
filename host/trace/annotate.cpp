#include "ibscope/trace/annotate.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "blocks.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trace {
namespace {

// Whoever had the lock before us may have put another file in its place.
Descriptor lock(const std::string& path) {
  while (true) {
    Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat held {};
    struct stat named {};
    if (!file || fstat(file.get(), &held) != 0)
      throw InputError(fmt::format("{}: {}", printable(path), std::strerror(errno)));
    std::uint32_t magic = 0;
    if (!S_ISREG(held.st_mode) || pread(file.get(), &magic, sizeof magic, 0) < 0 ||
        magic != pcapng::kSection) {
      throw InputError(
          fmt::format("{0}: only a plain pcapng file can hold this; make one with 'ibscope export "
                      "{0} -o NEW.pcapng'",
                      printable(path)));
    }
    flock(file.get(), LOCK_EX);
    if (stat(path.c_str(), &named) == 0 && named.st_ino == held.st_ino) return file;
  }
}

void check_text(const std::string& text) {
  if (text.size() > kLongestComment)
    throw InputError(
        fmt::format("the text has {} bytes; the limit is {}", text.size(), kLongestComment));
  if (text.find('\0') != std::string::npos) throw InputError("the text has a zero byte");
}

bool holds_assignments(const Block& block) {
  return block.type == local::kBlockType && block.body.size() >= local::kPrefixBytes &&
         load_little<std::uint32_t>(block.body.data()) == local::kMagic &&
         load_little<std::uint16_t>(&block.body[4]) == local::kAssignments;
}

class Rewriter {
 public:
  Rewriter(const std::string& path, const Annotations& changes)
      : changes_(changes), in_(path), out_(path, FileKind::kTrace, OutputFile::Purpose::kEdit) {
    if (!changes.assignments) return;
    Reader reader(path);
    reader.next();
    assignments_ = changes.assignments(reader.metadata().assignments);
  }

  void run() {
    std::uint64_t frames = 0;
    while (!in_.at_end()) {
      const Block block = next_block(in_, order_);
      frames += takes_a_frame_number(block.type);
      const auto marker =
          takes_a_frame_number(block.type) ? changes_.markers.find(frames) : changes_.markers.end();
      if (in_.offset() == 0) {
        write_first_section(block);
      } else if (marker != changes_.markers.end()) {
        write_marked(block, frames, marker->second);
      } else if (!assignments_ || !holds_assignments(block)) {
        copy_bytes(block.whole, out_.append_raw(block.whole.size()).data());
      }
      in_.skip(block.whole.size());
    }
    for (const auto& [frame, text] : changes_.markers) {
      if (frame == 0 || frame > frames)
        throw InputError(
            fmt::format("{}: it has {} frames, and no frame {}", in_.name(), frames, frame));
    }
    out_.commit();
  }

 private:
  std::uint8_t* write_with_comment(const Block& block, std::size_t options_at,
                                   const std::optional<std::string>& comment) {
    if (options_at > block.body.size()) in_.fail("a block is too short for its contents");
    OptionList options(order_);
    for_each_option(in_, order_, block.body.subspan(options_at),
                    [&](std::uint16_t code, Bytes value) {
                      const bool is_trigger =
                          block.type != pcapng::kSection && text_of(value) == kTriggerComment;
                      if (code != pcapng::kOptionComment || is_trigger || !comment)
                        options.add(code, value);
                    });
    if (comment && !comment->empty()) options.add_comment(*comment);
    std::uint8_t* const body =
        add_block(out_, block.type, options_at + options.bytes().size(), order_);
    std::ranges::copy(options.bytes(), std::ranges::copy(block.body.first(options_at), body).out);
    return body;
  }

  void write_first_section(const Block& block) {
    std::uint8_t* const body =
        write_with_comment(block, pcapng::kSectionFieldBytes, changes_.comment);
    // The section's length, if it had one, is no longer true.
    store_little<std::int64_t>(body + 8, -1);
    if (assignments_ && !assignments_->empty())
      std::ranges::copy(*assignments_,
                        add_local_block(out_, local::kAssignments, assignments_->size(), order_));
  }

  void write_marked(const Block& block, std::uint64_t frame, const std::string& text) {
    if ((block.type != pcapng::kEnhancedPacket && block.type != pcapng::kObsoletePacket) ||
        block.body.size() < pcapng::kPacketFieldBytes) {
      in_.fail(fmt::format("frame {} is in a block that has no room for a marker", frame));
    }
    write_with_comment(
        block, pcapng::kPacketFieldBytes + round_up<std::size_t>(order_.u32(block.body, 12), 4),
        text);
  }

  const Annotations& changes_;
  InputFile in_;
  OutputFile out_;
  ByteOrder order_;
  std::optional<std::string> assignments_;
};

}  // namespace

void annotate(const std::string& path, const Annotations& changes) {
  if (path == "-") throw InputError("stdin cannot be changed");
  if (changes.comment) check_text(*changes.comment);
  for (const auto& [frame, text] : changes.markers) {
    check_text(text);
    if (text == kTriggerComment) throw InputError("the comment 'trigger' is kept for the trigger");
  }
  const Descriptor held = lock(path);
  Rewriter(path, changes).run();
}

}  // namespace ibscope::trace
