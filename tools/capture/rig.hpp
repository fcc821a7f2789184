#pragma once

#include <deque>
#include <optional>

#include "capture/merged_cards.hpp"
#include "capture/rearming.hpp"
#include "capture/run_report.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::capture {

// The analyzers of one recording, as one device, with all that is said about them together.
class Rig {
 public:
  struct Card {
    Card(std::string given, const RecordOptions& common);

    std::string name;  // As --device gave it
    RecordOptions options;
    Analyzer analyzer;
    RunReport report;
  };

  // Opens them. Throws InputError for options that do not go together.
  Rig(const RecordOptions& options, Observer& observer);

  [[nodiscard]] std::deque<Card>& cards() { return cards_; }
  [[nodiscard]] device::Device& device();
  [[nodiscard]] const device::Settings& settings() const {
    return cards_.front().analyzer.settings();
  }
  [[nodiscard]] bool uploads() const;
  [[nodiscard]] Omitted omitted_by_sources() const;
  // That of one card, as it was at the last call of device().status(), which gave `total`.
  [[nodiscard]] device::Status status_of(std::size_t card, const device::Status& total) const;
  // Null with only one card.
  [[nodiscard]] const MergedCard* merged_card(std::size_t card) const {
    return merged_ ? &merged_->card(card) : nullptr;
  }

  void configure();
  // What a trace says at its start.
  [[nodiscard]] trace::Metadata head() const;
  // Makes a record of the device ready for the trace, and counts it.
  void accept(Record& record);
  // For a part of a long capture: the state of the links, and how well the clocks agree.
  analysis::Json part_summary();

  // The rest is for a run that has ended, after this call. Throws IoError.
  void read_final_status();
  [[nodiscard]] const RunReport& report() const { return total_ ? *total_ : cards_.front().report; }
  [[nodiscard]] analysis::Json summary() const;
  [[nodiscard]] std::string text(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> notices() const;
  // Empty unless one of several cards has failed on the way.
  [[nodiscard]] std::string failure() const;

 private:
  [[nodiscard]] analysis::Json clocks_json() const;

  const RecordOptions& options_;
  std::deque<Card> cards_;
  std::optional<MergedCards> merged_;
  std::optional<RunReport> total_;  // Of several cards
  std::optional<Rearming> rearming_;
};

}  // namespace ibscope::capture
