// Each parser that we wrote, for libFuzzer. IBSCOPE_FUZZ names the one to run; tools/fuzz runs all.
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>

#include "analysis/packet_text.hpp"
#include "analysis/reports/report.hpp"
#include "analysis/verify.hpp"
#include "fabric/findings.hpp"
#include "fabric/sources.hpp"
#include "fabric/write_text.hpp"
#include "front_end.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/trace/annotate.hpp"
#include "ibscope/trace/input_file.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/trigger/image.hpp"
#include "ibscope/units.hpp"
#include "ibscope/update/bitstream.hpp"
#include "ibscope/update/image.hpp"
#include "link/lane_reader.hpp"
#include "link/pins.hpp"
#include "probe/probe_file.hpp"
#include "updates/key_file.hpp"

namespace {

using namespace ibscope;

std::string as_file(std::string_view input) {
  static const Descriptor kFile(memfd_create("input", 0));
  if (ftruncate(kFile.get(), 0) != 0 || pwrite(kFile.get(), input.data(), input.size(), 0) < 0)
    std::abort();
  return fmt::format("/proc/self/fd/{}", kFile.get());
}

void read_fields(const protocol::Subject& subject) {
  std::string text;
  // A different sixteenth of them for each packet, since all would take most of the time.
  const auto fields = protocol::all_fields();
  for (std::size_t i = subject.record.bytes.size() % 16; i < fields.size(); i += 16)
    append_field(text, fields[i], subject);
}

class ReadsAll final : public analysis::Listener {
 public:
  void entry(const protocol::Subject& subject, const trace::Entry& entry) override {
    const analysis::PacketFields packet(subject, assignments_);
    (void)packet.text(protocol::RowField::kSummary);
    read_fields(subject);
    writer_.copy(entry);
  }
  void row(const analysis::Row& row) override {
    (void)row.summary();
    row.any_view([](const protocol::Subject& view) { return read_fields(view), false; });
  }

 private:
  analysis::Assignments assignments_;
  trace::OutputFile nowhere_{"/dev/null"};
  trace::Writer writer_{nowhere_, "{}"};
};

// Few mutations keep a CRC right, so errors are ignored.
void decode(std::string_view input) {
  trace::Reader reader(as_file(input));
  ReadsAll listener;
  analyse(reader, {.levels = ~analysis::Levels{0}, .ignore_errors = true}, listener);
}

void report(std::string_view input) {
  const analysis::ReportType& type = analysis::reports()[input.size() % analysis::reports().size()];
  trace::Reader reader(as_file(input));
  analysis::Outcome outcome;
  analysis::dump(type.make({})->make(reader, {.ignore_errors = true}, outcome));
}

void annotate(std::string_view input) {
  static const std::string kPath = fmt::format("annotated-{}.pcapng", getpid());
  trace::OutputFile file(kPath, trace::FileKind::kTrace, trace::OutputFile::Purpose::kEdit);
  file.write(input);
  file.commit();
  trace::annotate(
      kPath, {"comment", {{1, "marker"}}, [](const std::string& saved) { return saved + " "; }});
}

void replay(std::string_view input) {
  sim::FileReplay file(as_file(input));
  for (const auto packets = file.packets(); packets->next() != nullptr;) continue;
}

void lanes(std::string_view input) {
  for (sim::LaneReader reader{trace::InputFile(as_file(input))}; reader.next();) {
  }
}

// Takes a file through the front end that claims it, as `record --device model --replay` does.
void replay(const std::string& path, const sim::SignalNames& signals) {
  const auto source = sim::open_source({.replay = path, .signals = signals});
  const sim::EventSourceFactory start = source->model_events();
  const auto events = start();
  for (Record record; events->next(record) && record.kind != Kind::kEnd;) {
  }
  (void)source->notices();
}

void waveform(std::string_view input) {
  const std::string path = as_file(input);
  // We did not write FST's parser.
  if (!trace::starts_as_fst(trace::InputFile(path).peek(trace::kFstSampleBytes))) replay(path, {});
}

// The names are read before the waveform, so that needs no signals.
void signal_names(std::string_view input) {
  static const std::string kPath = [] {
    std::ofstream("empty.vcd") << "$timescale 1ns $end\n$enddefinitions $end\n";
    return "empty.vcd";
  }();
  replay(kPath, {.file = as_file(input)});
}

void probe_file(std::string_view input) {
  probe::ProbeFile file = probe::ProbeFile::load({.probe = "./" + as_file(input)});
  file.assume_widths();
  (void)file.describe(file.layout());
}

void check_fabric(std::string_view input) {
  static const fabric::Netlists kNetlists(std::vector<std::string>{});
  static const fabric::Plan kPlan =
      fabric::parse_plan("plan", "Gnu big\nM/P1 -> Cougar h P1", kNetlists);
  const fabric::Fabric found = fabric::read_fabric(as_file(input)).fabric;
  as_ibnetdiscover(found);
  as_iblinkinfo(found);
  compare(kPlan, found, match(kPlan, found, ""));
  changes(kPlan.fabric, found);
}

// A netlist, an empty line, and a plan.
void plan(std::string_view input) {
  const std::size_t end = std::min(input.rfind("\n\n"), input.size());
  const fabric::Netlists netlists(fabric::parse_netlist("netlist", input.substr(0, end)));
  const fabric::Plan read = fabric::parse_plan("plan", input.substr(end), netlists);
  const fabric::Fabric reached = with_parts_pulled(read, {});
  compare(read, reached, match(read, reached, ""));
}

void values(std::string_view input) {
  const std::array<std::function<void(std::string_view)>, 8> parsers{
      parse_number,
      parse_size,
      parse_time_ns,
      parse_share,
      parse_real,
      analysis::Range::Bound::parse,
      analysis::Endpoint::parse,
      [](std::string_view text) { analysis::Assignments().add_saved(std::string(text)); }};
  if (!input.empty())
    parsers[static_cast<std::uint8_t>(input[0]) % parsers.size()](input.substr(1));
}

const std::map<std::string_view, void (*)(std::string_view)> kTargets{
    {"decode", decode},
    {"report", report},
    {"annotate", annotate},
    {"replay", replay},
    {"lanes", lanes},
    {"waveform", waveform},
    {"signals", signal_names},
    {"probe", probe_file},
    {"values", values},
    {"fabric", check_fabric},
    {"plan", plan},
    {"expression", [](std::string_view input) { trigger::Expression::parse(input); }},
    {"trigger",
     [](std::string_view input) { trigger::compile(trigger::Program::load(as_file(input)), {}); }},
    {"sequence",
     [](std::string_view input) { trigger::compile(trigger::Program::parse(input), {}); }},
    {"inputs", [](std::string_view input) { sim::read_pin_changes(as_file(input)); }},
    {"image", [](std::string_view input) { update::Image::load(as_file(input)); }},
    {"key",
     [](std::string_view input) { updates::load_public_key(as_file(input), {"/dev/null"}); }},
    {"bitstream", [](std::string_view input) { update::check_bitstream(bytes_of_text(input)); }},
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const kName = std::getenv("IBSCOPE_FUZZ");
  static const auto kTarget = kTargets.at(kName != nullptr ? kName : "decode");
  try {
    kTarget({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
