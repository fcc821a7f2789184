#pragma once

#include <deque>
#include <vector>

#include "analysis/listener.hpp"

// For a trace that has the links of several cards.
namespace ibscope::analysis {

// What a trace of that card alone would say about itself.
trace::Metadata metadata_of_card(trace::Metadata whole, std::size_t card);
// The same for the card that the reader has chosen, if it has.
trace::Metadata chosen_metadata(const trace::Reader& reader);
// Before the first entry: the cards whose entries the reader gives. At least 1.
std::size_t cards_to_read(trace::Reader& reader);
// Throws InputError if they are several.
void require_one_card(trace::Reader& reader);

// Puts the rows of all cards, each of which gives its own in order, into the trace's order.
class RowMerger {
 public:
  RowMerger(std::size_t cards, Listener& listener) : cards_(cards), listener_(listener) {}

  void add(std::size_t card, const Row& row);
  void finish();

 private:
  struct Queues {
    std::array<std::deque<Row>, kMostCards> of_card;
    std::size_t rows = 0;
    std::size_t bytes = 0;
  };

  void give_oldest(Queues& queues);

  std::size_t cards_;
  Listener& listener_;
  std::array<Queues, kLevelNames.size()> levels_;
};

}  // namespace ibscope::analysis
