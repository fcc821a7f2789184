#include <memory>

#include "commands.hpp"
#include "traces/listing.hpp"

namespace ibscope::cli {

void add_decode(Command& root) {
  struct Options {
    Selection selection;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand(
      "decode", "List the packets of a trace, or the messages and commands in them");
  add_selection_flags(command, options->selection);
  command.flag("--json", "Print one JSON object per line", options->json).runs([options] {
    options->selection.settle();
    trace::OutputFile out("-");
    finish_output(
        out, write_listing(options->selection, options->json ? Style::kJson : Style::kTabs, out));
    return kDone;
  });
}

}  // namespace ibscope::cli
