#include "analysis/index/paused_time.hpp"

#include <algorithm>
#include <new>

namespace ibscope::analysis {

std::span<PausedTime::Span> PausedTime::spans() const {
  return {reinterpret_cast<Span*>(spans_.data()), spans_.size() / sizeof(Span)};
}

void PausedTime::add(std::uint8_t priority, std::uint64_t time_ns, std::uint64_t duration_ns) {
  until_ns_[priority] = time_ns + duration_ns;
  update(time_ns);
}

void PausedTime::cut(std::uint64_t time_ns) {
  until_ns_.fill(0);
  update(time_ns);
}

void PausedTime::update(std::uint64_t time_ns) {
  const std::uint64_t end_ns = std::max(time_ns, std::ranges::max(until_ns_));
  if (!spans().empty() && spans().back().to_ns >= time_ns) {
    spans().back().to_ns = std::max(end_ns, spans().back().from_ns);
  } else if (end_ns > time_ns) {
    const Span span{time_ns, end_ns, ns_until(time_ns)};
    new (spans_.append(sizeof(Span))) Span(span);
  }
}

std::uint64_t PausedTime::ns_until(std::uint64_t time_ns) const {
  const std::span<Span> all = spans();
  const auto after = std::ranges::upper_bound(all, time_ns, {}, &Span::from_ns);
  if (after == all.begin()) return 0;
  const Span& last = *(after - 1);
  return last.earlier_ns + std::min(time_ns, last.to_ns) - last.from_ns;
}

}  // namespace ibscope::analysis
