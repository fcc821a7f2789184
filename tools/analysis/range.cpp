#include "analysis/range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <compare>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

// Where the entry lies from the bound. Of a marker it is only known whether this is it.
std::strong_ordering compare(const protocol::Subject& subject, const trace::Entry& entry,
                             const Range::Bound& bound) {
  if (bound.frame)
    return entry.frame == 0 ? std::strong_ordering::less : entry.frame <=> *bound.frame;
  if (bound.time_ns) {
    return entry.record.time_ns < subject.first_frame_ns
               ? std::strong_ordering::less
               : entry.record.time_ns - subject.first_frame_ns <=> *bound.time_ns;
  }
  const std::string wanted = lower_case(bound.marker);
  const bool is_it = (entry.record.trigger && wanted == trace::kTriggerComment) ||
                     std::ranges::any_of(entry.markers, [&wanted](const auto& text) {
                       return lower_case(trim(text)) == wanted;
                     });
  return is_it ? std::strong_ordering::equal : std::strong_ordering::less;
}

}  // namespace

Range::Bound Range::Bound::parse(std::string_view text) {
  text = trim(text);
  if (text.empty()) throw InputError("give a frame number, a time or a marker");
  if (text.find_first_not_of("0123456789") == std::string_view::npos ||
      lower_case(text).starts_with("0x"))
    return {.frame = parse_number(text)};
  try {
    return {.time_ns = parse_time_ns(text)};
  } catch (const InputError&) {
    if (text.find_first_not_of("-.0123456789") == std::string_view::npos) throw;
    return {.marker = std::string(text)};
  }
}

bool Range::follow(const protocol::Subject& subject, const trace::Entry& entry) {
  if (is_past_) return false;
  has_begun_ = has_begun_ || !from || std::is_gteq(compare(subject, entry, *from));
  auto place = to ? compare(subject, entry, *to) : std::strong_ordering::less;
  if (to && to->is_excluded && std::is_eq(place)) place = std::strong_ordering::greater;
  // More entries may have the same time.
  is_past_ = std::is_gt(place) || (std::is_eq(place) && to && !to->time_ns);
  if (!has_begun_ || std::is_gt(place)) return false;
  if (entry.frame != 0) {
    first_frame_ = std::min(first_frame_, entry.frame);
    last_frame_ = entry.frame;
  }
  return true;
}

void Range::check(const std::string& file) const {
  if (from && to &&
      ((from->frame && from->frame > to->frame.value_or(UINT64_MAX)) ||
       (from->time_ns && from->time_ns > to->time_ns.value_or(UINT64_MAX)))) {
    throw InputError("--to lies before --from");
  }
  if (from && !from->marker.empty() && !has_begun_)
    throw InputError(fmt::format("{}: there is no marker {}{}", file, in_quotes(from->marker),
                                 is_past_ ? " before --to" : ""));
  if (to && !to->marker.empty() && !is_past_)
    throw InputError(fmt::format("{}: there is no marker {}", file, in_quotes(to->marker)));
  if (is_past_ && !has_begun_ && to && !to->marker.empty())
    throw InputError("--to lies before --from");
}

}  // namespace ibscope::analysis
