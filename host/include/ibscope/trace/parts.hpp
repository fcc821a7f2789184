#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// A rotating recording to out.pcapng writes the parts out_00001.pcapng, out_00002.pcapng and so on.
namespace ibscope::trace {

// What a part says of itself.
struct PlaceInRun {
  std::uint64_t run;  // A random number
  std::uint64_t number;
};

std::string part_name(const std::string& whole, std::uint64_t number);
// Those that exist, by their numbers. One may have been compressed since, and so end in .gz.
std::map<std::uint64_t, std::string> find_parts(const std::string& whole);
// The files to read for a name: itself, or else its parts. Throws InputError if one is missing
// between them.
std::vector<std::string> files_of(const std::string& path);

}  // namespace ibscope::trace
