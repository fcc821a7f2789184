#include <filesystem>
#include <memory>

#include "analysis/packet_text.hpp"
#include "commands.hpp"
#include "ibscope/trace/subjects.hpp"
#include "ibscope/trace/writer.hpp"
#include "json.hpp"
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

class Copier {
 public:
  Copier(Selection& selection, FileFormat format, trace::OutputFile& file)
      : selection_(selection), format_(format), file_(file) {}

  analysis::Outcome run() {
    analysis::Outcome outcome =
        selection_.level == analysis::Level::kPacket ? analysis::Outcome() : find_frames_of_rows();
    trace::Reader reader(selection_.source.path);
    try {
      trace::for_each_subject(reader,
                              [&](const protocol::Subject& subject, const trace::Entry& entry) {
                                if (!assignments_) start(reader, entry.link_type);
                                if (takes(subject, entry)) copy(entry, outcome);
                                return true;
                              });
      if (!frames_of_rows_) selection_.range.check(reader.file().name());
    } catch (const trace::DamagedFile& error) {
      if (!assignments_) throw;
      outcome.damage = error.what();
    }
    if (!assignments_) start(reader, trace::kLinkTypeErf);
    if (pcapng_ && !reader.metadata().model.empty()) pcapng_->write_model(reader.metadata().model);
    write_summary(analysis::parse_object(reader.metadata().summary));
    outcome.notices.push_back(fmt::format("{} frame{} exported", copied_, copied_ == 1 ? "" : "s"));
    return outcome;
  }

 private:
  analysis::Outcome find_frames_of_rows() {
    if (std::error_code absent;
        std::filesystem::exists(selection_.source.path, absent) !=
            std::filesystem::is_regular_file(selection_.source.path, absent) ||
        selection_.source.path == "-")
      throw InputError("the packets of rows take two passes, so the trace must be a file");
    std::vector<bool>& frames = frames_of_rows_.emplace();
    return select_rows(selection_, [&frames](const analysis::Row& row) {
      for (const std::uint64_t frame : row.frames.numbers()) {
        if (frame >= frames.size()) frames.resize(frame + 1);
        frames[frame] = true;
      }
    });
  }

  void start(const trace::Reader& reader, std::uint32_t link_type) {
    assignments_ = assignments_for(selection_, reader);
    if (format_ == FileFormat::kPcap) {
      pcap_.emplace(file_, link_type);
    } else {
      pcapng_.emplace(file_, reader.metadata(), link_type);
    }
  }

  // Gaps stay, since what they hide may have been wanted.
  bool takes(const protocol::Subject& subject, const trace::Entry& entry) {
    if (!frames_of_rows_ && !selection_.range.add(subject, entry)) {
      is_cut_ |= subject.record.is_packet();
      return false;
    }
    const Kind kind = subject.record.kind;
    if (kind == Kind::kGap || kind == Kind::kEnd || kind == Kind::kLinkState) return true;
    const bool is_wanted =
        frames_of_rows_
            ? entry.frame < frames_of_rows_->size() && (*frames_of_rows_)[entry.frame]
            : !selection_.where ||
                  (assignments_ && selection_.where->matches(
                                       analysis::PacketFields(subject, *assignments_).subject));
    if (!is_wanted && subject.record.is_packet() && subject.record.carrier != Carrier::kOther)
      ++unselected_[kind == Kind::kLinkPacket];
    return is_wanted;
  }

  void copy(const trace::Entry& entry, analysis::Outcome& outcome) {
    copied_ += entry.record.is_packet();
    if (pcapng_) pcapng_->copy(entry);
    if (!pcap_) return;
    pcap_->copy(entry);
    if ((entry.record.kind == Kind::kGap || !entry.comment.empty()) &&
        !std::exchange(has_warned_, true))
      outcome.notices.emplace_back(
          "pcap has no room for gaps, markers and the trigger; pcapng keeps them");
  }

  // So that `verify` knows which absences are the selection's doing.
  void write_summary(Json summary) {
    for (const auto& [key, count] : {std::pair{"unselected_packets", unselected_[0]},
                                     {"unselected_link_packets", unselected_[1]}}) {
      if (count != 0) summary[key] = analysis::count_in(summary, key) + count;
    }
    if (is_cut_ && summary.contains("from_reset"))
      summary.update({{"from_reset", false}, {"end_time_ns", Json()}});
    if (pcapng_ && !summary.is_null()) pcapng_->write_summary(dump(summary));
  }

  Selection& selection_;
  FileFormat format_;
  trace::OutputFile& file_;
  std::optional<std::vector<bool>> frames_of_rows_;
  std::optional<analysis::Assignments> assignments_;
  std::optional<trace::Writer> pcapng_;
  std::optional<trace::PcapWriter> pcap_;
  std::array<std::uint64_t, 2> unselected_{};
  std::uint64_t copied_ = 0;
  bool is_cut_ = false;
  bool has_warned_ = false;
};

int export_trace(ExportOptions& options) {
  Selection& selection = options.selection;
  selection.settle();
  const FileFormat format = options.format ? *options.format : format_for(options.output);
  const bool has_packets = format == FileFormat::kPcapng || format == FileFormat::kPcap;
  if (has_packets && (!selection.columns.empty() || selection.detail))
    throw InputError("--fields and --detail are for text, CSV and JSON");
  trace::refuse_same_file(selection.source.path, options.output);
  trace::OutputFile file(options.output);
  const Style style = format == FileFormat::kCsv    ? Style::kCsv
                      : format == FileFormat::kJson ? Style::kJson
                                                    : Style::kTabs;
  finish_output(file, has_packets ? Copier(selection, format, file).run()
                                  : write_listing(selection, style, file));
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
