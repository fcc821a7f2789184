#include <filesystem>
#include <memory>

#include "capture/export.hpp"
#include "commands.hpp"
#include "traces/listing.hpp"

namespace ibscope::cli {
namespace {

enum class FileFormat : std::uint8_t { kPcapng, kPcap, kText, kCsv, kJson };
constexpr std::array<std::string_view, 5> kFormatNames{"pcapng", "pcap", "text", "csv", "json"};

struct ExportOptions {
  Selection selection;
  std::string output;
  std::optional<FileFormat> format;
};

FileFormat format_for(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  for (const auto& [known, format] : {std::pair{".pcapng", FileFormat::kPcapng},
                                      {".pcap", FileFormat::kPcap},
                                      {".txt", FileFormat::kText},
                                      {".csv", FileFormat::kCsv},
                                      {".json", FileFormat::kJson},
                                      {".jsonl", FileFormat::kJson}}) {
    if (ending == known) return format;
  }
  throw InputError(fmt::format("{}: its name does not say the format; give --format {}",
                               printable(path), fmt::join(kFormatNames, "|")));
}

int export_trace(ExportOptions& options) {
  Selection& selection = options.selection;
  selection.settle();
  const FileFormat format = options.format ? *options.format : format_for(options.output);
  if (format == FileFormat::kPcapng || format == FileFormat::kPcap) {
    if (!selection.columns.empty() || selection.detail)
      throw InputError("--fields and --detail are for text, CSV and JSON");
    NoticePrinter printer;
    conclude(
        capture::export_packets(selection, {options.output, format == FileFormat::kPcap}, printer));
    return kDone;
  }
  const auto [kind, style] =
      format == FileFormat::kCsv    ? std::pair(trace::FileKind::kCsv, Style::kCsv)
      : format == FileFormat::kJson ? std::pair(trace::FileKind::kJson, Style::kJson)
                                    : std::pair(trace::FileKind::kText, Style::kTabs);
  trace::OutputFile file(options.output, kind);
  finish_output(file, write_listing(selection, style, file));
  return kDone;
}

}  // namespace

void add_export(Command& root) {
  const auto options = std::make_shared<ExportOptions>();
  Command command =
      root.subcommand("export", "Save a range or a selection as pcapng, pcap, text, CSV or JSON");
  command
      .required("-o,--output", "OUT", "The file to write, or - for stdout", store(options->output))
      .option("--format", "FORMAT", "pcapng, pcap, text, csv or json (default: as OUT ends)",
              [options = options.get()](const auto& text) {
                options->format = static_cast<FileFormat>(parse_choice(text, kFormatNames));
              });
  add_selection_flags(command, options->selection);
  command.footer("With --level, a pcapng or pcap gets all packets of the selected rows.")
      .runs([options] { return export_trace(*options); });
}

}  // namespace ibscope::cli
