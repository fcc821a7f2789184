#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace ibscope::cli;
  return run_command_line(argc, argv, [](Command& root) {
    (void)root;
  });
}
