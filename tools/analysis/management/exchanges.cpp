#include "analysis/management/exchanges.hpp"

#include <fmt/format.h>

#include "analysis/management/mad_text.hpp"
#include "ibscope/protocol/attributes.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

constexpr std::size_t kMostOpen = 10'000;
constexpr std::size_t kMostSegments = 100'000;

void describe(Row& row, bool is_table) {
  std::vector<std::string> parts;
  row.first.show(
      [&parts](const Subject& request) { return parts.emplace_back(mad_target(request)).empty(); });
  if (is_table) {
    parts.push_back(
        fmt::format("{} record{}", row.sa_records.value_or(0), row.sa_records == 1 ? "" : "s"));
  } else if (!row.mads.empty()) {
    row.any_view([&parts](const Subject& view) {
      parts.push_back(mad_highlights(view));
      return false;
    });
  }
  std::erase(parts, "");
  row.detail = fmt::to_string(fmt::join(parts, " "));
}

}  // namespace

Exchange* Exchanges::find(const Exchange::Key& key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &*found->second;
}

Exchange* Exchanges::find_asker(const Exchange::Key& key, const Packet& answer) {
  if (Exchange* const exact = find(key)) return exact;
  const auto near = by_key_.lower_bound({key.id, key.kind, key.requester});
  if (near == by_key_.end() ||
      near->first != Exchange::Key{key.id, key.kind, key.requester, near->first.agent})
    return nullptr;
  return read_field(near->second->request, kMadAttributeid) == answer.read(kMadAttributeid)
             ? &*near->second
             : nullptr;
}

Exchange& Exchanges::open(const Exchange::Key& key, const Packet& packet) {
  if (Exchange* const older = find(key)) close(*older);
  if (by_age_.size() == kMostOpen) {
    context_.notice(fmt::format(
        "more than {} MADs were under way at once: the oldest are shown as incomplete", kMostOpen));
    by_age_.front().answer_is_optional = true;
    close(by_age_.front());
  }
  Exchange& exchange = by_age_.emplace_back(Exchange{key, context_.open(Level::kMad, packet)});
  by_key_[key] = std::prev(by_age_.end());
  const Bytes mad =
      packet.payload().first(std::min<std::size_t>(packet.payload().size(), kMadPacketBytes));
  exchange.request.assign(mad.begin(), mad.end());
  exchange.row.src.qp = exchange.row.dst.qp = std::nullopt;
  exchange.row.operation = mad_title(mad);
  exchange.is_sa = read_field(mad, kMadMgmtclass) == mad::kAdministration;
  if (exchange.is_sa) context_.open(Level::kSa, exchange.sa_row);
  asked(exchange, packet);
  return exchange;
}

Exchange& Exchanges::open_orphan(const Exchange::Key& key, const Packet& packet) {
  Exchange& exchange = open(key, packet);
  exchange.has_request = false;
  return exchange;
}

void Exchanges::asked(Exchange& exchange, const Packet& packet) const {
  exchange.row.frames.add(packet.frame());
  exchange.wait.hear_back();
  exchange.wait.ask(context_);
}

void Exchanges::asked_again(Exchange& exchange, const Packet& packet) const {
  exchange.row.frames.add(packet.frame());
  exchange.row.add_retry({.frame = packet.frame(), .time_ns = packet.time_ns()});
  exchange.wait.time_out(context_);
  exchange.wait.ask(context_);
}

void Exchanges::answered(Exchange& exchange, const Packet& packet) {
  exchange.row.frames.add(packet.frame());
  exchange.lacks = {};
  if (!exchange.has_request) return;
  if (context_.outcome.omissions.order.empty()) exchange.row.answered_at(packet.time_ns());
  patience_.note(packet.time_ns() - std::min(packet.time_ns(), exchange.wait.asked().now_ns));
}

bool Exchanges::add_segment(Exchange& exchange, Bytes mad) {
  if (segments_ == kMostSegments) {
    context_.notice(fmt::format(
        "RMPP transfers had more than {} segments at once: they are shown as incomplete",
        kMostSegments));
    return false;
  }
  segments_ += exchange.transfer.add(mad);
  return true;
}

void Exchanges::close(Exchange& exchange) {
  Row& row = exchange.row;
  const bool is_table = exchange.transfer.segments() != 0;
  if (is_table && exchange.is_sa) {
    row.sa_records = exchange.transfer.records(exchange.request, row.mads);
  }
  if (is_table) row.bytes = exchange.transfer.bytes();
  if (!exchange.has_request) {
    row.leave_incomplete("request not seen");
  } else if (!exchange.lacks.empty()) {
    row.leave_incomplete(exchange.lacks);
  }
  if (exchange.has_request && !exchange.answer_is_optional) {
    context_.count(Rule::kUnanswered);
    if (!exchange.lacks.empty() && context_.is_overdue(exchange.wait, row.first.dir(), patience_))
      context_.find(Rule::kUnanswered, row,
                    fmt::format("{} to {}: {}", row.operation, row.dst.text(), exchange.lacks));
  }
  if (context_.options.describe && (context_.wants(Level::kMad) || context_.wants(Level::kSa)))
    describe(row, is_table && exchange.is_sa);
  if (exchange.is_sa && context_.wants(Level::kSa)) {
    Row query = row;
    query.level = Level::kSa;
    query.place = exchange.sa_row.place;
    context_.close(std::move(query));
  }
  if (context_.wants(Level::kMad)) context_.close(std::move(row));
  segments_ -= exchange.transfer.segments();
  by_age_.erase(by_key_.extract(exchange.key).mapped());
}

void Exchanges::close_all() {
  while (!by_age_.empty()) close(by_age_.front());
}

}  // namespace ibscope::analysis
