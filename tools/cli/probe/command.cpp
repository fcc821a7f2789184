#include <memory>

#include "capture/setup_options.hpp"
#include "commands.hpp"
#include "ibscope/trace/output_file.hpp"
#include "probe/top.hpp"
#include "probe/waveform.hpp"

namespace ibscope::cli {
namespace {

struct GenerateTopOptions {
  sim::SignalNames names;
  std::string waveform;
  std::string output = "-";
  bool is_small = false;
};

int write_top(const GenerateTopOptions& options) {
  probe::ProbeFile file = probe::ProbeFile::load(options.names);
  probe::TopOptions top{.is_small = options.is_small};
  if (!options.waveform.empty()) {
    const probe::Waveform waveform(trace::InputFile(options.waveform), options.waveform, file);
    file = waveform.probe();
    top.dimensions = waveform.dimensions();
    top.period_ps = waveform.description().layout.period_ps;
  }
  const std::string text = probe::generate_top(file, top);
  trace::OutputFile output(options.output, trace::FileKind::kSource);
  output.write(text);
  output.commit();
  if (options.waveform.empty())
    report("set the top's parameters for the widths and the clock, or give a waveform as --replay");
  return kDone;
}

}  // namespace

void add_probe(Command& root) {
  const auto options = std::make_shared<GenerateTopOptions>();
  root.subcommand("probe", "Put the engine into a design of your own")
      .subcommand("generate", "Write a SystemVerilog top with a probe's signals and the engine")
      .required("PROBE", "", "A probe file, or a ready one such as axi4",
                store(options->names.probe))
      .option("-o,--output", "FILE.sv", "The file to write (default: stdout)",
              store(options->output))
      .option("--replay", "WAVES",
              "Take the widths and the clock's period from this VCD or FST file",
              store(options->waveform))
      .flag("--small", "The small form, which records into block RAM", options->is_small)
      .options(capture::probe_options(options->names))
      .runs([options] { return write_top(*options); });
}

}  // namespace ibscope::cli
