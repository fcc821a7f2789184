#include <algorithm>
#include <map>

#include "analysis/pairing/contest.hpp"
#include "analysis/pairing/groups.hpp"

namespace ibscope::analysis {
namespace {

// PSNs as they are on the wire, ends included.
struct PsnRange {
  Psn first;
  Psn last;
  std::size_t run;
};

void add_range(std::vector<PsnRange>& ranges, Psn first, Psn last, std::size_t run) {
  last = wrapped(first) + std::min(last - first, kPsnCount - 1);
  ranges.push_back({wrapped(first), last, run});
  if (last >= kPsnCount) ranges.push_back({0, wrapped(last), run});
}

void join_overlapping(std::vector<PsnRange>& ranges, Groups& groups) {
  std::ranges::sort(ranges, {}, &PsnRange::first);
  const PsnRange* furthest = nullptr;
  for (const PsnRange& range : ranges) {
    if (furthest != nullptr && range.first <= furthest->last) groups.join(furthest->run, range.run);
    if (furthest == nullptr || range.last > furthest->last) furthest = &range;
  }
}

// Empty unless most runs have a namesake on the other side, which is no chance with so many.
std::vector<Contest> divide_by_port(const Contest& crowd) {
  std::map<std::optional<std::uint16_t>, Contest> by_port;
  for (const std::size_t side : {0, 1}) {
    for (const auto& run : crowd.sides[side]) by_port[run->udp_port].sides[side].push_back(run);
  }
  std::vector<Contest> parts;
  std::size_t namesakes = 0;
  for (auto& [port, part] : by_port) {
    namesakes += std::min(part.sides[0].size(), part.sides[1].size());
    parts.push_back(std::move(part));
  }
  if (4 * namesakes < 3 * std::min(crowd.sides[0].size(), crowd.sides[1].size())) parts.clear();
  return parts;
}

}  // namespace

std::vector<Contest> Contest::among(const HostPair& hosts) {
  std::vector<std::shared_ptr<Run>> runs = hosts.unsettled[0];
  runs.insert(runs.end(), hosts.unsettled[1].begin(), hosts.unsettled[1].end());
  // By the side whose requests they number.
  std::array<std::vector<PsnRange>, 2> ranges;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& [requests, responses] = runs[i]->history;
    // A NAK may ask for the PSN before or after those that were seen.
    if (!requests.empty())
      add_range(ranges[runs[i]->side], requests.front().first - 1, requests.back().last + 1, i);
    if (!responses.empty()) {
      const auto [lowest, highest] = std::ranges::minmax(responses, {}, &History::Response::first);
      add_range(ranges[hosts.is_loopback ? 0 : runs[i]->side ^ 1], lowest.first, highest.first, i);
    }
  }
  Groups groups(runs.size());
  for (auto& of_side : ranges) join_overlapping(of_side, groups);

  std::map<std::size_t, Contest> by_group;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    auto& sides = by_group[groups.of(i)].sides;
    sides[runs[i]->side].push_back(runs[i]);
    if (hosts.is_loopback) sides[1].push_back(runs[i]);
  }
  std::vector<Contest> contests;
  contests.reserve(by_group.size());
  for (auto& [group, contest] : by_group) {
    std::vector<Contest> parts =
        contest.is_crowded() ? divide_by_port(contest) : std::vector<Contest>();
    if (parts.empty()) contests.push_back(std::move(contest));
    std::ranges::move(parts, std::back_inserter(contests));
  }
  return contests;
}

}  // namespace ibscope::analysis
