#include "capture/export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "analysis/cards.hpp"
#include "analysis/front_end.hpp"
#include "analysis/json.hpp"
#include "analysis/omissions.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/trace/subjects.hpp"
#include "ibscope/trace/writer.hpp"
#include "ibscope/trigger/filter_reach.hpp"

namespace ibscope::capture {
namespace {

// One call of export_packets().
class Copier {
 public:
  Copier(Selection& selection, bool as_pcap, trace::OutputFile& file, Observer& observer,
         const std::stop_token& stop)
      : selection_(selection), as_pcap_(as_pcap), file_(file), observer_(observer), stop_(stop) {}

  analysis::Outcome run() {
    analysis::Outcome outcome =
        selection_.level == analysis::Level::kPacket ? analysis::Outcome() : find_frames_of_rows();
    const auto opened = selection_.source.open();
    trace::Reader& reader = *opened;
    if (as_pcap_) analysis::require_one_card(reader);
    try {
      trace::for_each_subject(reader,
                              [&](const protocol::Subject& subject, const trace::Entry& entry) {
                                check_for_stop();
                                if (!assignments_) start(reader, entry.link_type);
                                if (takes(subject, entry)) copy(reader.metadata(), entry, outcome);
                                return true;
                              });
      if (!frames_of_rows_) selection_.range.check(reader.file().name());
    } catch (const trace::DamagedFile& error) {
      if (!assignments_) throw;
      outcome.damage = error.what();
    }
    if (!assignments_) start(reader, trace::kLinkTypeErf);
    if (pcapng_) finish(*pcapng_, analysis::chosen_metadata(reader));
    if (!pcapng_ && !pcap_) start_pcap(reader.metadata(), first_link_type_);
    outcome.notices.push_back(fmt::format("{} frame{} exported", copied_, copied_ == 1 ? "" : "s"));
    return outcome;
  }

 private:
  void check_for_stop() const {
    if (stop_.stop_requested()) throw IoError("the export was stopped");
  }

  analysis::Outcome find_frames_of_rows() {
    if (std::error_code absent;
        std::filesystem::exists(selection_.source.path, absent) !=
            std::filesystem::is_regular_file(selection_.source.path, absent) ||
        selection_.source.path == "-")
      throw InputError("the packets of rows take two passes, so the trace must be a file");
    std::vector<bool>& frames = frames_of_rows_.emplace();
    return select_rows(
        selection_,
        [&frames](const analysis::Row& row) {
          for (const std::uint64_t frame : row.frames.numbers()) {
            if (frame >= frames.size()) frames.resize(frame + 1);
            frames[frame] = true;
          }
        },
        [this](const protocol::Subject&) { check_for_stop(); });
  }

  void start(const trace::Reader& reader, std::uint32_t link_type) {
    assignments_ = assignments_for(selection_, reader, observer_);
    // A gap may come first, and has no link type of its own.
    if (const protocol::Description* const description = reader.metadata().description)
      link_type = protocol::front_end(description->main_protocol()).link_type;
    first_link_type_ = link_type;
    // A trace must say at its start what it omits, and the source may tell that only at its end.
    const bool says_all_at_its_start =
        reader.metadata().format == "pcap" && link_type != trace::kLinkTypeErf;
    whole_ = says_all_at_its_start ? reader.metadata() : trace::survey(selection_.source.path);
    if (as_pcap_) return;
    trace::Metadata head = analysis::chosen_metadata(reader);
    declared_ = analysis::omitted_in(head) | omitted_by_selection();
    if (whole_) declared_ |= undeclared(analysis::omitted_in(*whole_));
    head.omitted = declared_;
    pcapng_.emplace(file_, head, link_type);
  }

  // Gaps have a place only in ERF records.
  void start_pcap(const trace::Metadata& so_far, std::uint32_t link_type,
                  std::uint32_t crc_bytes = 0) {
    if (so_far.description != nullptr &&
        protocol::front_end(so_far.description->main_protocol()).needs_description)
      throw InputError("pcap has no room for the names of a probe's fields; export it as pcapng");
    const bool loses_gaps = link_type != trace::kLinkTypeErf && (!whole_ || whole_->has_breaks);
    pcap_.emplace(file_, link_type,
                  analysis::omitted_without_summary(whole_.value_or(so_far)) |
                      omitted_by_selection() | (loses_gaps ? omitted::kLoss : 0),
                  crc_bytes);
  }

  // A filter that is declared covers what it turns out to have left out.
  [[nodiscard]] Omitted undeclared(Omitted bits) const {
    return static_cast<Omitted>(bits & ~omitted::settled(declared_));
  }

  [[nodiscard]] Omitted omitted_by_selection() const {
    if (frames_of_rows_) return omitted::kMaybe;
    return selection_.where ? trigger::omitted_by_selecting(*selection_.where) : 0;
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
    if (is_wanted || !subject.record.is_packet()) return is_wanted;
    const bool is_flow_control =
        analysis::front_end(subject.record.protocol).is_flow_control(subject);
    if (is_flow_control || subject.record.carrier != Carrier::kOther)
      ++unselected_[is_flow_control];
    return false;
  }

  void copy(const trace::Metadata& so_far, const trace::Entry& entry, analysis::Outcome& outcome) {
    const Record& record = entry.record;
    copied_ += record.is_packet();
    if (pcapng_) return pcapng_->copy(entry);
    if (!pcap_) start_pcap(so_far, entry.link_type, entry.crc_bytes);
    if (pcap_) pcap_->copy(entry);
    const auto say_once = [&outcome](std::string_view notice) {
      if (std::ranges::count(outcome.notices, notice) == 0) outcome.notices.emplace_back(notice);
    };
    if (!entry.comment.empty() || record.kind == Kind::kGap)
      say_once(
          "pcap has no room for gaps' own records, markers and the trigger; pcapng keeps them");
    const bool is_flagged =
        record.errors != 0 && record.carrier != Carrier::kNative &&
        (record.bytes.size() < record.original_length || protocol::check_packet(record) == 0);
    if (is_flagged && entry.link_type != trace::kLinkTypeErf)
      say_once("a pcap of this link type has no room for error flags; pcapng keeps them");
  }

  // The summary tells `verify` which absences are the selection's doing.
  void finish(trace::Writer& writer, const trace::Metadata& source) const {
    if (!source.model.empty()) writer.write_model(source.model);
    writer.write_unplaced_loss(source.unplaced_loss);
    const Omitted of_source = analysis::omitted_in(source);
    writer.declare(undeclared(of_source));
    // A summary would settle what a filter of the source did, which nothing here can tell.
    if ((of_source & omitted::kMaybe) != 0 && source.summary.empty()) return;
    analysis::Json summary = analysis::parse_object(source.summary);
    for (const auto& [key, count] : {std::pair{"unselected_packets", unselected_[0]},
                                     {"unselected_link_packets", unselected_[1]}}) {
      if (count != 0) summary[key] = analysis::count_in(summary, key) + count;
    }
    if (summary.is_null() && omitted_by_selection() != 0) summary["unselected_packets"] = 0;
    if (is_cut_ && summary.contains("from_reset"))
      summary.update({{"from_reset", false}, {"end_time_ns", nullptr}});
    if (!summary.is_null()) writer.write_summary(analysis::dump(summary));
  }

  Selection& selection_;
  bool as_pcap_;
  trace::OutputFile& file_;
  Observer& observer_;
  const std::stop_token& stop_;
  std::optional<std::vector<bool>> frames_of_rows_;
  std::optional<analysis::Assignments> assignments_;
  std::optional<trace::Writer> pcapng_;
  std::optional<trace::PcapWriter> pcap_;
  std::array<std::uint64_t, 2> unselected_{};
  std::uint64_t copied_ = 0;
  std::optional<trace::Metadata> whole_;  // Of the source, unless that is a pipe
  std::uint32_t first_link_type_ = trace::kLinkTypeErf;
  Omitted declared_ = 0;
  bool is_cut_ = false;
};

}  // namespace

analysis::Outcome export_packets(Selection& selection, const ExportOptions& options,
                                 Observer& observer, const std::stop_token& stop) {
  trace::OutputFile file(options.output);
  analysis::Outcome outcome = Copier(selection, options.as_pcap, file, observer, stop).run();
  keep_output(file, outcome);
  return outcome;
}

}  // namespace ibscope::capture
