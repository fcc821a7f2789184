#include "support/random_trigger.hpp"

#include <fmt/format.h>

#include <array>

#include "support/random_expression.hpp"

namespace ibscope::testing {
namespace {

struct Recallable {
  const char* source;
  const char* compared;
  bool narrow;
};

constexpr std::array kRecallables{
    Recallable{"bth.psn", "bth.psn", true},
    Recallable{"lrh.slid", "lrh.dlid", true},
    Recallable{"lrh.vl + 1", "lrh.sl", true},
    Recallable{"bth.destqp - 2", "bth.psn", true},
    Recallable{"frame.len", "frame.len", true},
    Recallable{"bth.opcode & 0xe0", "bth.opcode & 0x07", true},
    Recallable{"aeth.msn", "deth.q_key", true},
    Recallable{"reth.va", "reth.va", false},
    Recallable{"frame[3:4] & 0x01000001", "frame[3:4] & 0x01000001", false}};

class Writer {
 public:
  Writer(Random& random, const Sample& sample, std::uint64_t typical_ns)
      : random_(random), sample_(sample), typical_ns_(typical_ns) {}

  std::string sequence() {
    std::string text;
    const std::uint64_t steps = random_.chance(0.1) ? 9 : random_.between(1, 4);
    for (std::uint64_t step = 0; step < steps; ++step) {
      const std::string count = times();
      text += (step == 0 ? "" : " then ") + count;
      text += event();
      if ((step > 0 || !count.empty()) && random_.chance(0.5)) text += " within " + time();
    }
    return random_.chance(0.3) ? text + " restart on " + event() : text;
  }

  std::string file() {
    states_ = random_.chance(0.05) ? 16 : random_.between(1, 4);
    counters_ = random_.below(5);
    timers_ = random_.below(3);
    for (std::uint64_t i = random_.below(5); i > 0; --i)
      values_.push_back(random_.pick(kRecallables));
    std::string text;
    for (int i = 0; i < 3; ++i) text += fmt::format("event e{} = {}\n", i, event());
    if (random_.chance(0.3)) text += "drop " + event() + "\n";
    if (random_.chance(0.15)) text += "restart on " + event() + "\n";
    if (random_.chance(0.3)) text += keep() + (random_.chance(0.5) ? " of e0\n" : "\n");
    for (std::uint64_t state = 0; state < states_; ++state) {
      text += fmt::format("state s{} {{\n", state);
      for (std::uint64_t i = random_.between(1, 3); i > 0; --i) {
        const std::string count = counters_ < 3 ? times() : "";
        text += "  on " + count + condition();
        if (!count.empty() && random_.chance(0.3)) text += " within " + time();
        text += " -> " + actions(state, true) + "\n";
      }
      if (state == 0) text += "  on e2 -> " + first_uses() + "\n";
      for (std::uint64_t timer = 0; timer < 2; ++timer) {
        if (timer > timers_ || random_.chance(0.5)) continue;
        text += "  after " + time() + (timer < timers_ ? fmt::format(" since t{}", timer) : "");
        text += " -> " + actions(state, false) + "\n";
      }
      text += "}\n";
    }
    return text;
  }

 private:
  std::string event() {
    constexpr std::array kCommon{"dir == 0", "dir == 1",   "bth",     "link",
                                 "not link", "grh",        "ext & 1", "ext in {2..9}",
                                 "input",    "trigger_in", "button",  "ext == 3 and infiniband"};
    if (random_.chance(0.5)) return random_.pick(kCommon);
    if (random_.chance(0.25)) return random_search(random_, sample_);
    if (random_.chance(0.15)) return random_field_pair(random_);
    return random_expression(random_, sample_, static_cast<int>(random_.below(3)));
  }

  std::string times() {
    return random_.chance(0.3) ? fmt::format("{} times ", random_.between(2, 5)) : "";
  }
  std::string time() {
    return fmt::format("{}ns", 1 + random_.below(typical_ns_ * random_.between(1, 8)));
  }
  std::string keep() { return fmt::format("keep first {} bytes", random_.between(1, 70)); }

  std::string memory_test() {
    constexpr std::array kRelations{"==", "!=", "<", "<=", ">", ">="};
    if (values_.empty() || (counters_ != 0 && random_.chance(0.4))) {
      const std::uint64_t counter = random_.below(counters_);
      const char* const relation = random_.pick(kRelations);
      return fmt::format("c{} {} {}", counter, relation, random_.below(5));
    }
    const std::uint64_t value = random_.below(values_.size());
    return fmt::format("{} {} $v{}", values_[value].compared,
                       kRelations[random_.below(values_[value].narrow ? 6 : 2)], value);
  }

  std::string condition() {
    std::string plain =
        states_ > 4 || random_.chance(0.5) ? fmt::format("e{}", random_.below(3)) : event();
    if ((counters_ == 0 && values_.empty()) || random_.chance(states_ > 4 ? 0.9 : 0.5))
      return plain;
    const std::string test = memory_test();
    constexpr std::array kForms{"{1}", "({0}) and {1}", "({0}) or {1}", "({0}) and not {1}",
                                "not (({0}) and {1})"};
    return fmt::format(fmt::runtime(random_.pick(kForms)), plain, test);
  }

  [[nodiscard]] std::string remember(std::size_t value) const {
    return fmt::format("remember v{} = {}", value, values_[value].source);
  }

  // Every name must be brought in somewhere.
  [[nodiscard]] std::string first_uses() const {
    std::string text = fmt::format("goto s{}", 1 % states_);
    for (std::uint64_t i = 0; i < counters_; ++i) text += fmt::format(", count c{}", i);
    for (std::uint64_t i = 0; i < timers_; ++i) text += fmt::format(", start t{}", i);
    for (std::size_t i = 0; i < values_.size(); ++i) text += ", " + remember(i);
    return text;
  }

  std::string actions(std::uint64_t state, bool has_event) {
    const std::uint64_t next = random_.chance(0.7) ? (state + 1) % states_ : random_.below(states_);
    if (!has_event && random_.chance(0.4))
      return random_.chance(0.5) ? "restart" : fmt::format("goto s{}", next);
    std::vector<std::string> list;
    const auto maybe = [&](bool possible, double chance, const std::string& action) {
      if (possible && random_.chance(chance)) list.push_back(action);
    };
    maybe(true, state + 1 == states_ ? 0.4 : 0.05, "trigger");
    maybe(true, 0.6, fmt::format("goto s{}", next));
    maybe(true, 0.05, "restart");
    maybe(has_event, 0.15, "drop");
    maybe(has_event, 0.15, keep());
    maybe(counters_ != 0, 0.15, fmt::format("clear c{}", random_.below(counters_)));
    maybe(counters_ != 0, 0.5, fmt::format("count c{}", random_.below(counters_)));
    maybe(timers_ != 0, 0.15, fmt::format("stop t{}", random_.below(timers_)));
    maybe(timers_ != 0, 0.4, fmt::format("start t{}", random_.below(timers_)));
    for (std::size_t i = 0; i < values_.size(); ++i) maybe(has_event, 0.4, remember(i));
    for (const char* verb : {"clear", "set", "pulse"})
      maybe(true, 0.25, fmt::format("{} output {}", verb, random_.below(4)));
    return list.empty() ? "pulse output 0" : fmt::to_string(fmt::join(list, ", "));
  }

  Random& random_;
  const Sample& sample_;
  std::uint64_t typical_ns_;
  std::uint64_t states_ = 0;
  std::uint64_t counters_ = 0;
  std::uint64_t timers_ = 0;
  std::vector<Recallable> values_;
};

}  // namespace

std::string random_trigger(Random& random, const Sample& sample, std::uint64_t typical_ns) {
  Writer writer(random, sample, typical_ns);
  return random.chance(0.3) ? writer.sequence() : writer.file();
}

}  // namespace ibscope::testing
