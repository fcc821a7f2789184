#include "analysis/cards.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/json.hpp"

namespace ibscope::analysis {
namespace {

// Settings and summary have each card's own in a list.
void narrow(Json& whole, std::size_t card) {
  const auto cards = whole.find("cards");
  if (cards == whole.end() || !cards->is_array() || card >= cards->size() ||
      !(*cards)[card].is_object())
    return;
  whole.update(Json((*cards)[card]));
  for (const char* key : {"cards", "clocks", "out_of_order"}) whole.erase(key);
}

std::string narrowed(const std::string& text, std::size_t card) {
  Json whole = parse_object(text);
  if (whole.is_null()) return text;
  narrow(whole, card);
  if (whole.contains("run")) narrow(whole["run"], card);
  return dump(whole);
}

}  // namespace

trace::Metadata metadata_of_card(trace::Metadata whole, std::size_t card) {
  if (whole.cards.empty()) return whole;
  whole.settings = narrowed(whole.settings, card);
  whole.summary = narrowed(whole.summary, card);
  whole.cards.clear();
  return whole;
}

trace::Metadata chosen_metadata(const trace::Reader& reader) {
  const auto card = reader.card();
  return card ? metadata_of_card(reader.metadata(), *card) : reader.metadata();
}

std::size_t cards_to_read(trace::Reader& reader) {
  reader.description();
  return reader.card() ? 1 : std::max<std::size_t>(reader.metadata().cards.size(), 1);
}

void require_one_card(trace::Reader& reader) {
  if (const std::size_t cards = cards_to_read(reader); cards > 1) {
    throw InputError(fmt::format("{}: it has the links of {} cards; choose one with --card",
                                 reader.file().name(), cards));
  }
}

// A card that has no rows would hold up the others for ever, so the wait has a limit.
void RowMerger::add(std::size_t card, const Row& row) {
  Queues& queues = levels_[static_cast<std::size_t>(row.level)];
  queues.of_card[card].push_back(row);
  ++queues.rows;
  queues.bytes += row.large_bytes();
  while (queues.rows > kMostWaitingRows || queues.bytes > kMostWaitingBytes ||
         std::ranges::none_of(std::span(queues.of_card).first(cards_), &std::deque<Row>::empty))
    give_oldest(queues);
}

void RowMerger::finish() {
  for (Queues& queues : levels_) {
    while (queues.rows != 0) give_oldest(queues);
  }
}

void RowMerger::give_oldest(Queues& queues) {
  std::deque<Row>& oldest = *std::ranges::min_element(queues.of_card, {}, [](const auto& rows) {
    return rows.empty() ? UINT64_MAX : rows.front().first.frame();
  });
  listener_.row(oldest.front());
  --queues.rows;
  queues.bytes -= oldest.front().large_bytes();
  oldest.pop_front();
}

}  // namespace ibscope::analysis
