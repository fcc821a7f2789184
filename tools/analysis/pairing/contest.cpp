#include "analysis/pairing/contest.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/pairing/candidate.hpp"
#include "analysis/pairing/groups.hpp"
#include "analysis/pairing/matching.hpp"

// Two kinds of evidence decide, one after the other. Blame is what the link would have done wrong,
// if a pairing were true. Only the pairings with the least blame stay in the running, so a fault is
// never reported where some pairing has none. Among those, the odds decide: MSNs, UDP ports and the
// steadiness of the latency. Odds are in nats, the natural logarithm of "so many to one".
namespace ibscope::analysis {
namespace {

constexpr int kBlameForFault = 4;
// These two rest on an estimate of the latency, so they count for less.
constexpr int kBlameForUnasked = 2;
constexpr int kBlameForUnanswered = 1;

// A pairing is settled if no other comes so near. That is 160,000 to one.
constexpr double kSettlingOdds = 12;
// That a response with a fitting PSN belongs to the request, and not to one that was missed.
constexpr double kOddsOfPartners = 14;
constexpr double kOddsOfPartnersAfterLoss = 6;
// So many responses do not fit by chance. Then only a rival can put a pair in doubt.
constexpr int kResponsesPastChance = 12;

// The costs of the second matching are whole numbers in these units. Below the odds, the smallest
// keep an open guess as it was, or else pair the runs in the order of their first packets.
constexpr double kOddsUnit = 1 << 10;
static_assert(kSettlingOdds * kOddsUnit < Matching::kMostRegret);
constexpr double kBlameUnit = kOddsUnit * (1 << 20);
constexpr double kMostOdds = 1000;
constexpr double kLikingForPresentGuess = 16;
constexpr double kLikingForSamePlace = 1;

int blame_of(const Fit& fit) {
  return kBlameForFault * fit.faults + kBlameForUnasked * fit.unasked +
         kBlameForUnanswered * fit.unanswered;
}

class Decision {
 public:
  Decision(const Contest& contest, const Context& context, const Progress& now)
      : sides_(contest.sides),
        circumstances_{context, now},
        size_(std::max(sides_[0].size(), sides_[1].size())),
        chosen_{std::vector<const Candidate*>(sides_[0].size()),
                std::vector<const Candidate*>(sides_[1].size())} {}

  std::vector<Contest::Pair> make() {
    circumstances_.latency_ns = estimate_latency();
    candidates_ = find_candidates();
    const Matching by_blame = match_by_blame();
    std::vector<Candidate> best;
    for (const Candidate& one : candidates_) {
      if (one.blame <= 0 && regret(by_blame, one) == 0) best.push_back(one);
    }
    add_odds(best, sides_);
    const Matching by_odds = match_by_odds(best);
    for (const Candidate& one : best) {
      if (by_odds.column_of[one.places[0]] == one.places[1] && cost_of(one) < 0) choose(one);
    }
    pair_faulty_leftovers();
    give_partners();
    give_rivals(best, by_odds);
    return settled_pairs(by_blame);
  }

 private:
  [[nodiscard]] Run& run(const Candidate& one, std::size_t side) const {
    return *sides_[side][one.places[side]];
  }
  static double regret(const Matching& matching, const Candidate& one) {
    return matching.regret.at(one.places[0], one.places[1]);
  }
  [[nodiscard]] Fit fit(const Run& requester, const Run& responder) const {
    return Fit::of(requester.history, responder.history, requester.dir ^ 1, circumstances_);
  }
  [[nodiscard]] int blame_alone(const Run& one) const {
    return blame_of(Fit::of(one.history, {}, one.dir ^ 1, circumstances_)) +
           blame_of(Fit::of({}, one.history, one.dir, circumstances_));
  }
  // A run that has ended cannot be the partner of one that began later.
  static bool were_contemporary(const Run& one, const Run& other) {
    return &one != &other && one.id < other.ended_frame.value_or(UINT64_MAX) &&
           other.id < one.ended_frame.value_or(UINT64_MAX);
  }

  // Each responder takes at least as long as it would with the partner that suits it best.
  [[nodiscard]] std::uint64_t estimate_latency() const {
    std::optional<std::uint64_t> longest;
    for (const std::size_t side : {0, 1}) {
      for (const auto& responder : sides_[side]) {
        if (responder->history.responses.empty()) continue;
        std::optional<std::pair<int, std::uint64_t>> best;
        for (const auto& requester : sides_[side ^ 1]) {
          // To try them all again would double the work.
          if (!were_contemporary(*requester, *responder) ||
              (responder->is_open() && responder->partner &&
               responder->partner->id != requester->id))
            continue;
          const Fit one = fit(*requester, *responder);
          if (const std::pair rank{one.faults, one.latency.longest_ns};
              one.explained != 0 && one.latency.count != 0 && (!best || rank < *best))
            best = rank;
        }
        if (best) longest = std::max(longest.value_or(0), best->second);
      }
    }
    return longest.value_or(Patience::kUsualLatencyNs);
  }

  [[nodiscard]] std::vector<Candidate> find_candidates() const {
    std::array<std::vector<int>, 2> alone;
    bool has_loss = false;
    for (const std::size_t side : {0, 1}) {
      for (const auto& one : sides_[side]) {
        alone[side].push_back(blame_alone(*one));
        has_loss |= one->requests && one->requests->at.losses != 0;
      }
    }
    const double odds = has_loss && size_ > 1 ? kOddsOfPartnersAfterLoss : kOddsOfPartners;
    std::vector<Candidate> found;
    for (std::size_t row = 0; row < sides_[0].size(); ++row) {
      for (std::size_t column = 0; column < sides_[1].size(); ++column) {
        Candidate one{.places = {row, column}, .blame = -alone[0][row] - alone[1][column]};
        if (!were_contemporary(run(one, 0), run(one, 1))) continue;
        for (const std::size_t side : {0, 1}) {
          const Fit way = fit(run(one, side ^ 1), run(one, side));
          one.explained += way.explained;
          one.faults += way.faults;
          one.blame += blame_of(way);
          one.oddity += way.oddity;
          one.latency[side] = way.latency;
          one.turnaround[side] = way.turnaround;
        }
        one.oddity -= odds + (has_loss ? std::min(one.explained - 1, 2) * odds / 2 : 0);
        if (one.explained != 0 && one.faults <= one.explained + 2) found.push_back(one);
      }
    }
    return found;
  }

  // A cell without a candidate costs nothing, and leaves its row and column without a partner.
  [[nodiscard]] Matching match_by_blame() const {
    CostTable costs(size_);
    for (const Candidate& one : candidates_)
      costs.at(one.places[0], one.places[1]) = std::min(one.blame, 0);
    return Matching::cheapest(costs);
  }

  [[nodiscard]] double cost_of(const Candidate& one) const {
    const auto& partner = run(one, 0).partner;
    return one.blame * kBlameUnit + std::round(std::min(one.oddity, kMostOdds) * kOddsUnit) -
           (partner && partner->id == run(one, 1).id ? kLikingForPresentGuess : 0) -
           (one.places[0] == one.places[1] ? kLikingForSamePlace : 0);
  }

  [[nodiscard]] Matching match_by_odds(const std::vector<Candidate>& best) const {
    CostTable costs(size_);
    for (const Candidate& one : best)
      costs.at(one.places[0], one.places[1]) = std::min(cost_of(one), 0.0);
    return Matching::cheapest(costs);
  }

  void choose(const Candidate& one) {
    chosen_[0][one.places[0]] = chosen_[1][one.places[1]] = &one;
  }

  [[nodiscard]] bool is_left(const Candidate& one) const {
    return chosen_[0][one.places[0]] == nullptr && chosen_[1][one.places[1]] == nullptr;
  }

  // In a short trace, "their partners were missed" is a cheaper story than one real fault. But if
  // two runs are left that fit nothing else, and mostly fit each other, they are partners.
  void pair_faulty_leftovers() {
    std::vector<const Candidate*> left;
    std::array<std::vector<int>, 2> offers{std::vector<int>(sides_[0].size()),
                                           std::vector<int>(sides_[1].size())};
    for (const Candidate& one : candidates_) {
      if (!is_left(one)) continue;
      left.push_back(&one);
      for (const std::size_t side : {0, 1}) ++offers[side][one.places[side]];
    }
    for (const Candidate* const one : left) {
      if (offers[0][one->places[0]] == 1 && offers[1][one->places[1]] == 1 &&
          (size_ == 1 || one->explained > 2 * one->faults))
        choose(*one);
    }
  }

  void give_partners() {
    // Within one host, each run is on both sides, and the two must agree.
    if (sides_[0].front()->hosts->is_loopback) {
      for (std::size_t place = 0; place < size_; ++place) {
        const Candidate* const out = chosen_[0][place];
        const Candidate* const back = out != nullptr ? chosen_[0][out->places[1]] : nullptr;
        if (back == nullptr || back->places[1] != place) chosen_[0][place] = nullptr;
      }
      for (std::size_t place = 0; place < size_; ++place)
        chosen_[1][place] = chosen_[0][place] ? chosen_[0][chosen_[0][place]->places[1]] : nullptr;
    }
    for (const std::size_t side : {0, 1}) {
      for (std::size_t place = 0; place < sides_[side].size(); ++place) {
        Run& one = *sides_[side][place];
        one.rivals = nullptr;
        one.partner.reset();
        if (const Candidate* const pair = chosen_[side][place])
          one.partner = {run(*pair, side ^ 1).key, run(*pair, side ^ 1).id};
      }
    }
  }

  void give_rivals(const std::vector<Candidate>& best, const Matching& by_odds) const {
    Groups groups(2 * size_);
    std::vector<bool> is_open(2 * size_);
    for (const Candidate& one : best) {
      // What the other choice would cost: to part the two, or to join them.
      const bool is_chosen = chosen_[0][one.places[0]] == &one;
      const double extra =
          is_chosen ? -cost_of(one) : regret(by_odds, one) + std::max(cost_of(one), 0.0);
      const bool is_near = size_ > 1 && !(is_chosen && one.explained >= kResponsesPastChance) &&
                           extra < kSettlingOdds * kOddsUnit - kLikingForPresentGuess;
      if (is_chosen || is_near) groups.join(one.places[0], size_ + one.places[1]);
      if (is_near) is_open[one.places[0]] = true;
    }
    // Two runs that are left alone, and mostly fit each other, may be partners all the same.
    for (const Candidate& one : candidates_) {
      if (!is_left(one) || one.explained <= one.faults) continue;
      groups.join(one.places[0], size_ + one.places[1]);
      is_open[one.places[0]] = true;
    }
    std::map<std::size_t, std::shared_ptr<Rivals>> by_group;
    for (std::size_t row = 0; row < size_; ++row) {
      if (is_open[row]) by_group.try_emplace(groups.of(row), std::make_shared<Rivals>());
    }
    for (const std::size_t side : {0, 1}) {
      for (std::size_t place = 0; place < sides_[side].size(); ++place) {
        const auto found = by_group.find(groups.of(side * size_ + place));
        const std::shared_ptr<Run>& one = sides_[side][place];
        if (found == by_group.end() || one->rivals == found->second) continue;
        one->rivals = found->second;
        found->second->runs.push_back(one);
      }
    }
  }

  [[nodiscard]] std::vector<Contest::Pair> settled_pairs(const Matching& by_blame) const {
    std::array<std::vector<bool>, 2> is_contested{std::vector<bool>(sides_[0].size()),
                                                  std::vector<bool>(sides_[1].size())};
    for (const Candidate& one : candidates_) {
      const Candidate* const pair = chosen_[0][one.places[0]];
      if ((pair == nullptr || pair->places != one.places) &&
          regret(by_blame, one) + std::max(one.blame, 0) < 2 * kBlameForFault)
        is_contested[0][one.places[0]] = is_contested[1][one.places[1]] = true;
    }
    std::vector<Contest::Pair> pairs;
    for (const Candidate* const one : chosen_[0]) {
      if (one == nullptr || run(*one, 0).is_open()) continue;
      pairs.push_back({&run(*one, 0), &run(*one, 1),
                       !is_contested[0][one->places[0]] && !is_contested[1][one->places[1]]});
    }
    return pairs;
  }

  const Sides& sides_;
  Circumstances circumstances_;
  std::size_t size_;
  std::vector<Candidate> candidates_;
  std::array<std::vector<const Candidate*>, 2> chosen_;  // For each run of each side
};

}  // namespace

std::vector<Contest::Pair> Contest::decide(const Context& context, const Progress& now) const {
  const auto responds = [](const auto& run) { return !run->history.responses.empty(); };
  if (sides[0].empty() || sides[1].empty() ||
      (std::ranges::none_of(sides[0], responds) && std::ranges::none_of(sides[1], responds)))
    return {};
  if (!is_crowded()) return Decision(*this, context, now).make();
  const auto crowd = std::make_shared<Rivals>();
  for (const auto& side : sides) {
    for (const auto& run : side) {
      run->partner.reset();
      run->rivals = crowd;
    }
  }
  return {};
}

}  // namespace ibscope::analysis
