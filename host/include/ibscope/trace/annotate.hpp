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

// Whether it is as release 0.1.0 wrote it, which did not list the comments that are ours.
bool is_of_first_release(const std::string& path);

// Of the times and bytes of all frames. Comments do not change it.
std::uint32_t frames_checksum(const std::string& path);

// Gives the file the contents of `fresh`, a longer recording of the same run, and keeps its
// comments and assignments. Refuses a file whose frames do not have that checksum.
void renew(const std::string& path, std::uint32_t checksum, const std::string& fresh);

}  // namespace ibscope::trace
