#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/trace/reader.hpp"

// Each change keeps every other byte of the pcapng file, and is whole or not at all. Two programs
// take turns, and a file that is still being written is refused. All throw InputError or IoError.
namespace ibscope::trace {

inline constexpr std::size_t kLongestComment = 65'000;

// What is absent stays as it is. A text takes the place of the one that annotate() has put there
// before, and an empty one only removes that. Comments of other programs stay.
struct Annotations {
  std::optional<std::string> comment;
  std::map<std::uint64_t, std::string> markers;  // By frame
  // Makes the new assignments from the old ones.
  std::function<std::string(const std::string&)> assignments;
  // If given, exactly these texts make way, whoever wrote them. One that the caller has not seen
  // then stays.
  std::optional<std::vector<std::string>> replaced;
};

void annotate(const std::string& path, const Annotations& changes);

struct Comment {
  std::string text;
  bool is_ours = false;  // annotate() has put it there
};

// Those of a frame, without the trigger's; or for frame 0, those of the file.
std::vector<Comment> read_comments(const std::string& path, std::uint64_t frame);

// Whether it has the block of settings, which Wireshark's tools drop when they save a trace.
bool is_as_we_wrote_it(const std::string& path);

// Of the times and bytes of all frames. Comments do not change it.
std::uint32_t frames_checksum(const std::string& path);

// Gives the file the contents of `fresh`, a longer recording of the same run, and keeps its
// comments and assignments. Refuses a file whose frames do not have that checksum.
void renew(const std::string& path, std::uint32_t checksum, const std::string& fresh);

}  // namespace ibscope::trace
