#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace ibscope::cli;
  return run_command_line(argc, argv, [](Command& root) {
    add_record(root);
    add_decode(root);
    add_info(root);
    add_trigger(root);
    add_generate(root);
    add_devices(root);
    add_update(root);
#ifdef IBSCOPE_SIM
    add_bridge(root);
#endif
  });
}
