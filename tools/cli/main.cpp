#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace ibscope::cli;
  if (is_called_by_wireshark({argv, argv + argc}))
    return run_command_line(argc, argv, add_wireshark_flags);
  return run_command_line(argc, argv, [](Command& root) {
    add_record(root);
    add_decode(root);
    add_info(root);
    add_report(root);
    add_verify(root);
    add_export(root);
    add_annotations(root);
    add_fields(root);
    add_fabric(root);
    add_view(root);
    add_trigger(root);
    add_probe(root);
    add_dissector(root);
    add_generate(root);
    add_shell(root);
    add_devices(root);
    add_update(root);
    add_self_test(root);
    add_support(root);
    add_extcap(root);
    add_bridge(root);
  });
}
