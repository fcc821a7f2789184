#include "ibscope/trace/annotate.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "comments.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/parts.hpp"

namespace ibscope::trace {
namespace {

// By frame; 0 stands for the file.
using CommentEdits = std::map<std::uint64_t, CommentEdit>;

Descriptor open_plain_pcapng(const std::string& path) {
  if (path == "-") throw InputError("stdin cannot be changed");
  if (const std::string first = files_of(path).front(); first != path) {
    throw InputError(fmt::format("{}: it is in parts; name one of them, such as {}",
                                 printable(path), printable(first)));
  }
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat found {};
  if (!file || fstat(file.get(), &found) != 0)
    throw InputError(fmt::format("{}: {}", printable(path), std::strerror(errno)));
  std::uint32_t magic = 0;
  if (!S_ISREG(found.st_mode) || pread(file.get(), &magic, sizeof magic, 0) < 0 ||
      magic != pcapng::kSection) {
    throw InputError(
        fmt::format("{0}: only a plain pcapng file can hold this; make one with 'ibscope export "
                    "{0} -o NEW.pcapng'",
                    printable(path)));
  }
  return file;
}

// Whoever had the lock before us may have put another file in its place.
Descriptor lock(const std::string& path) {
  while (true) {
    Descriptor file = open_plain_pcapng(path);
    flock(file.get(), LOCK_EX);
    struct stat held {};
    struct stat named {};
    if (fstat(file.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
        named.st_ino == held.st_ino) {
      return file;
    }
  }
}

void check_text(const std::string& text) {
  if (text.size() > kLongestComment)
    throw InputError(
        fmt::format("the text has {} bytes; the limit is {}", text.size(), kLongestComment));
  if (text.find('\0') != std::string::npos) throw InputError("the text has a zero byte");
}

bool is_local_part(const Block& block, local::Part part) {
  return block.type == local::kBlockType && block.body.size() >= local::kPrefixBytes &&
         load_little<std::uint32_t>(block.body.data()) == local::kMagic &&
         load_little<std::uint16_t>(&block.body[4]) == part;
}

Metadata metadata_at_start(const std::string& path) {
  Reader reader(path);
  reader.next();
  return reader.metadata();
}

// Goes through the blocks of a file, and counts frames.
class BlockWalk {
 public:
  explicit BlockWalk(const std::string& path) : file(open_plain_pcapng(path), path) {}

  bool next() {
    file.skip(block.whole.size());
    if (file.at_end()) return false;
    block = next_block(file, order);
    frames += takes_a_frame_number(block.type);
    return true;
  }

  // The number of the block's frame, 0 for the file's header, and nothing for any other block.
  [[nodiscard]] std::optional<std::uint64_t> subject() const {
    if (file.offset() != 0 && !takes_a_frame_number(block.type)) return std::nullopt;
    return frames;
  }

  [[nodiscard]] std::vector<Comment> comments() const { return comments_in(file, order, block); }

  // Of a frame's time and bytes.
  [[nodiscard]] std::uint32_t checksum(std::uint32_t before = 0) const {
    const Bytes frame =
        block.body.first(options_start(file, order, block).value_or(block.body.size()));
    return static_cast<std::uint32_t>(crc32_z(before, frame.data(), frame.size()));
  }

  InputFile file;
  ByteOrder order;
  Block block{};
  std::uint64_t frames = 0;
};

void write_edited(OutputFile& out, const BlockWalk& in, const CommentEdit& edit) {
  const auto options_at = options_start(in.file, in.order, in.block);
  if (!options_at)
    in.file.fail(fmt::format("frame {} is in a block that has no room for a marker", in.frames));
  const OptionList options = edited_options(in.file, in.order, in.block, edit);
  std::uint8_t* const body =
      add_block(out, in.block.type, *options_at + options.bytes().size(), in.order);
  std::ranges::copy(options.bytes(), std::ranges::copy(in.block.body.first(*options_at), body).out);
  // The section's length, if it had one, is no longer true.
  if (in.block.type == pcapng::kSection) store_little<std::int64_t>(body + 8, -1);
}

void rewrite(const std::string& from, OutputFile& out, const CommentEdits& edits,
             const std::optional<std::string>& assignments) {
  BlockWalk in(from);
  while (in.next()) {
    const auto subject = in.subject();
    if (const auto edit = subject ? edits.find(*subject) : edits.end(); edit != edits.end()) {
      write_edited(out, in, edit->second);
    } else if (in.block.type == pcapng::kSection) {
      write_edited(out, in, {});
    } else if (!assignments || in.frames != 0 || !is_local_part(in.block, local::kAssignments)) {
      copy_bytes(in.block.whole, out.append_raw(in.block.whole.size()).data());
    }
    if (subject == 0U && assignments && !assignments->empty()) {
      std::ranges::copy(*assignments,
                        add_local_block(out, local::kAssignments, assignments->size(), in.order));
    }
  }
  if (!edits.empty() && edits.rbegin()->first > in.frames) {
    throw InputError(fmt::format("{}: it has {} frames, and no frame {}", in.file.name(), in.frames,
                                 edits.rbegin()->first));
  }
  out.commit();
}

// Each frame's comments, for the frame of `fresh` that has the same time and bytes. The end of a
// run may differ from that part of a longer one; there the frame's number has to do.
CommentEdits markers_moved(const std::string& path, const std::string& fresh) {
  struct Marked {
    std::uint64_t frame;
    std::vector<Comment> comments;
  };
  std::multimap<std::uint32_t, Marked> marked;
  for (BlockWalk old(path); old.next();) {
    if (old.subject().value_or(0) != 0 && !old.comments().empty())
      marked.emplace(old.checksum(), Marked{old.frames, old.comments()});
  }
  CommentEdits edits;
  const auto put = [&edits](std::uint64_t frame, const Marked& one) {
    std::ranges::copy(one.comments, std::back_inserter(edits[frame].added));
  };
  BlockWalk now(fresh);
  while (now.next()) {
    if (now.subject().value_or(0) == 0) continue;
    if (const auto same = marked.extract(now.checksum())) put(now.frames, same.mapped());
  }
  for (const auto& [checksum, one] : marked) put(std::min(one.frame, now.frames), one);
  return edits;
}

}  // namespace

void annotate(const std::string& path, const Annotations& changes) {
  const auto makes_way = [&replaced = changes.replaced](const Comment& old) {
    return replaced ? std::ranges::count(*replaced, old.text) != 0 : old.is_ours;
  };
  CommentEdits edits;
  const auto set = [&](std::uint64_t frame, const std::string& text) {
    check_text(text);
    edits[frame] = {makes_way, {{text, true}}};
  };
  if (changes.comment) set(0, *changes.comment);
  for (const auto& [frame, text] : changes.markers) {
    if (frame == 0) throw InputError(fmt::format("{}: it has no frame 0", printable(path)));
    if (text == kTriggerComment) throw InputError("the comment 'trigger' is kept for the trigger");
    set(frame, text);
  }
  const Descriptor held = lock(path);
  // Before anything is read, so that it notices any change from then on.
  OutputFile out(path, FileKind::kTrace, OutputFile::Purpose::kEdit);
  std::optional<std::string> assignments;
  if (changes.assignments) assignments = changes.assignments(metadata_at_start(path).assignments);
  rewrite(path, out, edits, assignments);
}

std::vector<Comment> read_comments(const std::string& path, std::uint64_t frame) {
  for (BlockWalk in(path); in.next();) {
    if (in.subject() == frame) return in.comments();
  }
  return {};
}

// Wireshark's tools drop the block of settings, and later releases describe their interface.
bool is_of_first_release(const std::string& path) {
  constexpr std::string_view kOurName = "ibscope";
  bool has_settings = false;
  for (BlockWalk in(path); in.next() && in.frames == 0;) {
    const std::string_view body(reinterpret_cast<const char*>(in.block.body.data()),
                                in.block.body.size());
    if (in.block.type == pcapng::kInterface && body.find(kOurName) != std::string_view::npos)
      return false;
    has_settings |= is_local_part(in.block, local::kSettings);
  }
  return has_settings;
}

std::uint32_t frames_checksum(const std::string& path) {
  std::uint32_t checksum = 0;
  for (BlockWalk in(path); in.next();) {
    if (in.subject().value_or(0) != 0) checksum = in.checksum(checksum);
  }
  return checksum;
}

void renew(const std::string& path, std::uint32_t checksum, const std::string& fresh) {
  const Descriptor held = lock(path);
  OutputFile out(path, FileKind::kTrace, OutputFile::Purpose::kEdit);
  if (frames_checksum(path) != checksum) {
    throw InputError(
        fmt::format("{}: it now holds another recording, which is left alone", printable(path)));
  }
  CommentEdits edits = markers_moved(path, fresh);
  std::ranges::copy(read_comments(path, 0), std::back_inserter(edits[0].added));
  rewrite(fresh, out, edits, metadata_at_start(path).assignments);
}

}  // namespace ibscope::trace
