#include "updates/program.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "ibscope/error.hpp"

namespace ibscope::updates {

void run_program(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error =
          posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ))
    throw IoError(fmt::format("this needs the program {}: {}", words[0], std::strerror(error)));
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0)
    throw IoError(words[0] + " has failed");
}

}  // namespace ibscope::updates
