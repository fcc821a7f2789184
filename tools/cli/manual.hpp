#pragma once

#include <span>
#include <string>

namespace CLI {
class App;
}

// Man pages and completion, from the same description as --help.
namespace ibscope::cli {

// One page for the program, and one for each command with all that is under it.
void write_man_pages(const CLI::App& program, const std::string& folder);
// What may follow the words, one on each line. Empty where a file's name or a value does.
std::string completions(const CLI::App& program, std::span<const std::string> words);

}  // namespace ibscope::cli
