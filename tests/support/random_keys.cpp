#include "support/random_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ibscope/protocol/builder.hpp"
#include "ibscope/trigger/memory.hpp"
#include "support/random_expression.hpp"

namespace ibscope::testing {
namespace {

using namespace protocol;

// The hash is linear, so Gaussian elimination finds the differences that it cannot see.
std::vector<std::uint64_t> unseen_differences(std::uint32_t ways) {
  std::vector<std::pair<Value, std::uint64_t>> pivots;
  std::vector<std::uint64_t> unseen;
  for (int bit = 0; bit < 64; ++bit) {
    std::uint64_t key = 1ULL << bit;
    const auto rows = trigger::rows_of(key, hw::sequencer::kMaxKeys);
    Value hash = 0;
    for (std::uint32_t way = 0; way < ways; ++way) hash = hash << 16 | rows[way];
    for (const auto& [pivot_hash, pivot_key] : pivots) {
      if ((hash ^ pivot_hash) > hash) continue;
      hash ^= pivot_hash;
      key ^= pivot_key;
    }
    hash == 0 ? unseen.push_back(key) : pivots.push_back({hash, key});
  }
  return unseen;
}

// A PortInfo, in an SMP or in a record of the SA.
PacketBuilder port_info(Random& random) {
  auto builder = PacketBuilder::transport(kUdSendOnly, kMadPacketBytes);
  const bool in_sa = random.chance(0.5);
  builder.set(kMadMgmtclass, in_sa ? 3 : 1).set(kMadAttributeid, in_sa ? 0x12 : 0x15);
  builder.from(Header::kPayload)[(in_sa ? 60 : 64) + 17] =
      static_cast<std::uint8_t>(random.below(4));
  return builder;
}

Packet small_packet(Random& random, const std::vector<std::uint64_t>& keys) {
  if (random.chance(0.05))
    return {.kind = Kind::kLinkPacket, .bytes = PacketBuilder::link().seal()};
  PacketBuilder builder = random.chance(0.04)   ? port_info(random)
                          : random.chance(0.15) ? PacketBuilder::transport(kRcAcknowledge, 0)
                                                : PacketBuilder::transport(kRcSendOnly, 16);
  if (const auto payload = builder.from(Header::kPayload); payload.size() < kMadPacketBytes) {
    for (std::uint32_t bit = 0; bit + 64 <= 8 * std::min<std::size_t>(payload.size(), 16);
         bit += 64)
      write_bits(payload, bit, 64, random.pick(keys));
    builder.set(kBthDestqp, 0x123456 << random.below(2));
  }
  builder.set(kLrhSlid, random.below(4))
      .set(kLrhDlid, random.below(4))
      .set(kLrhSl, random.below(4));
  builder.set(kBthPsn, (random.below(5) - 2) & ones(24)).set(kBthA, random.below(2));
  builder.set(kAethMsn, random.below(3))
      .set(kAethSyndrome, 0x20 * random.below(4) + random.below(3));
  Packet packet{.bytes = builder.seal()};
  if (random.chance(0.04)) packet.bytes.resize(random.below(packet.bytes.size()));
  return packet;
}

using Forms = std::vector<std::string>;

class KeyedWriter {
 public:
  KeyedWriter(Random& random, std::uint64_t slot_ns) : random_(random), slot_ns_(slot_ns) {}

  std::string file() {
    const std::array<Forms, 9> families{Forms{"[payload[0:8]]"},
                                        {"[payload[0:8]]", "[payload[8:8]]"},
                                        {"[lrh.slid]", "[lrh.dlid]", "[portinfo.lid]"},
                                        {"[lrh.slid & 3]", "[lrh.dlid & 3]", "[lrh.sl & 3]"},
                                        {"[dir, lrh.sl]", "[bth.a, lrh.vl]", "[ack, ext & 0xf]"},
                                        {"[lrh.slid, bth.psn, bth.destqp]"},
                                        {"[aeth.msn]", "[bth.psn]"},
                                        {"[frame[3:5], dir]"},
                                        {""}};
    const Forms common = random_.chance(0.6) ? families[random_.below(2)] : random_.pick(families);
    for (std::uint64_t i = random_.between(1, 4); i > 0; --i) {
      const char type = random_.pick(std::array{'x', 'n', 't'});
      names_.push_back({type, fmt::format("{}{}", type, i),
                        random_.chance(0.7) ? common : random_.pick(families),
                        type == 'x' && random_.chance(0.15)});
    }
    states_ = random_.between(1, 3);
    std::string text = random_.chance(0.2) ? "restart on bth.psn == 2 and lrh.sl == 3\n" : "";
    for (std::uint64_t state = 0; state < states_; ++state) text += this->state(state);
    return text;
  }

 private:
  struct Name {
    char type;  // x is a value, n a counter and t a timer
    std::string name;
    Forms keys;
    bool is_wide;
  };

  std::string any(const Forms& forms) { return random_.pick(forms); }
  std::string entry(const Name& one) {
    return one.name + one.keys[random_.chance(0.6) ? 0 : random_.below(one.keys.size())];
  }
  std::string time() {
    return fmt::format("{}ns", 1 + random_.below(slot_ns_ << random_.below(7)));
  }

  std::string event() {
    if (random_.chance(0.03)) return random_field_pair(random_);
    return any({"bth", "bth", "dir == 0", "dir == 1", "lrh.sl == 0", "lrh.sl == 1", "lrh.sl > 1",
                "bth.a == 1", "not link", "aeth or input"});
  }

  std::string test() {
    const Name one = random_.pick(names_);
    const std::string relation = any({"==", "!=", "<", "<=", ">", ">="});
    Forms forms{"exists {0}"};
    if (one.type == 'n') {
      forms = {"{0} {1} {2}", "{0} {1} {2}", "{0} {1} 100", "{0} {1} 0xffffffff"};
      if (!one.keys.front().empty()) forms.emplace_back("exists {0}");
    } else if (one.is_wide) {
      forms = {"payload[8:8] == ${0}", "payload[0:8] != ${0}", "exists {0}", "${0} != {2}"};
    } else if (one.type == 'x') {
      forms = {"bth.psn {1} ${0}",      "${0} {1} lrh.slid",
               "${0} {1} {2}",          "bth.psn before ${0}",
               "${0} - bth.psn <= {2}", "bth.psn != ${0} + 1",
               "portinfo.lid {1} ${0}", "exists {0}"};
    }
    const std::string form = any(forms);
    const std::uint64_t number = random_.below(4);
    return fmt::format(fmt::runtime(form), entry(one), relation, number);
  }

  std::string condition() {
    const std::string form =
        any({"{0}", "{0}", "{0}", "{1}", "({0}) and {1}", "({0}) and {1}", "({0}) and not {1}",
             "({0}) and ({1} or lrh.slid == 0)", "{1} and not {2}"});
    const std::string plain = event();
    const std::string first = test();
    return fmt::format(fmt::runtime(form), plain, first, test());
  }

  std::string store(const Name& one) {
    Forms forms{"start {0}"};
    if (one.type == 'n') {
      forms = {"count {0}", "count {0}", "count {0} by 2", "count {0} by frame.len",
               "count {0} by payload[0:4]"};
    } else if (one.is_wide) {
      forms = {"remember {0} = payload[8:8]"};
    } else if (one.type == 'x') {
      forms = {"remember {0} = bth.psn", "remember {0} = bth.psn + 1", "remember {0} = lrh.slid",
               "remember {0} = aeth.syndrome.timer", "remember {0} = portinfo.lid"};
    }
    const std::string form = any(forms);
    return fmt::format(fmt::runtime(form), entry(one));
  }

  std::string change(const Name& one) {
    if (random_.chance(0.05)) return "forget " + one.name + any({"", ", " + store(one)});
    if (random_.chance(0.65)) return store(one);
    Forms forms{"forget {0}"};
    if (one.type == 't') forms = {"stop {0}"};
    if (one.type == 'n') {
      forms = {"forget {0}",
               "clear {0}",
               "clear {0}, count {0}",
               "count {0} by -1",
               "count {0} by -lrh.slid",
               "count {0} by -aeth.msn"};
    }
    const std::string form = any(forms);
    return fmt::format(fmt::runtime(form), entry(one));
  }

  std::string moves() {
    std::string text = random_.chance(0.12) ? ", trigger" : "";
    if (random_.chance(0.05)) text += ", restart";
    if (random_.chance(0.25)) text += fmt::format(", goto s{}", random_.below(states_));
    return text;
  }

  std::string timeout(const std::string& since) {
    std::string text = fmt::format("  after {}{} -> ", time(), since);
    text += fmt::format("pulse output {}", random_.below(4));
    text += random_.chance(0.3) ? ", trigger" : moves();
    for (const Name& one : names_) {
      if (one.type == 'n' && one.keys.front().empty() && random_.chance(0.6)) {
        const std::string form =
            any({", count {0} by -2", ", clear {0}", ", clear {0}, count {0} by 3"});
        text += fmt::format(fmt::runtime(form), one.name);
      } else if (random_.chance(0.05)) {
        text += ", forget " + one.name;
      }
    }
    return text + "\n";
  }

  std::string state(std::uint64_t number) {
    std::string text = fmt::format("state s{} {{\n", number);
    for (std::uint64_t i = random_.between(1, 3); i > 0; --i) {
      const bool counts = random_.chance(0.15);
      text += counts ? fmt::format("  on {} times ", random_.between(2, 8)) : "  on ";
      text += condition();
      if (counts && random_.chance(0.8)) text += " within " + time();
      text += fmt::format(" -> keep first {} bytes", 4 * number + i);
      text += moves();
      for (const Name& one : names_) text += random_.chance(0.5) ? ", " + change(one) : "";
      text += "\n";
    }
    if (number == 0) {
      text += "  on " + event() + " -> keep first 20 bytes";
      for (const Name& one : names_) text += ", " + store(one);
      text += random_.chance(0.3) ? fmt::format(", goto s{}\n", 1 % states_) : "\n";
    }
    for (const Name& one : names_) {
      if (one.type == 't' && random_.chance(0.8)) text += timeout(" since " + one.name);
    }
    if (random_.chance(0.3)) text += timeout("");
    return text + "}\n";
  }

  Random& random_;
  std::uint64_t slot_ns_;
  std::uint64_t states_ = 0;
  std::vector<Name> names_;
};

}  // namespace

std::vector<std::uint64_t> colliding_keys(Random& random, std::size_t count, std::uint32_t ways) {
  const std::vector<std::uint64_t> unseen = unseen_differences(ways);
  const std::uint64_t twin = unseen_differences(hw::kKeyWays).at(0);
  std::vector<std::uint64_t> keys{random.bits()};
  while (keys.size() < count) {
    std::uint64_t key = keys.front();
    for (const std::uint64_t difference : unseen) key ^= random.chance(0.5) ? difference : 0;
    if (keys.size() % 2 != 0) key = keys.back() ^ twin;
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  return keys;
}

Packets keyed_traffic(Random& random, std::uint64_t slot_ns) {
  const auto ways =
      static_cast<std::uint32_t>(hw::kKeyWays - 1 - (random.chance(0.8) ? 0 : random.below(6)));
  const std::size_t count_of_keys =
      random.chance(0.3) ? random.between(1, 4) : random.between(10, 20);
  std::vector<std::uint64_t> keys = colliding_keys(random, count_of_keys, ways);
  if (random.chance(0.3)) keys.push_back(random.bits());
  Packets packets;
  std::uint64_t time_ns = sim::TrafficOptions{}.start_ns;
  for (std::uint64_t bursts = random.between(2, 4); bursts > 0; --bursts) {
    const std::uint64_t count = random.between(8, 50);
    // The merge holds them back until the long packet ends, and then passes one a cycle.
    const bool are_held = random.chance(0.6);
    if (are_held) {
      const auto bytes = static_cast<std::size_t>(44 * count);
      packets.push_back(
          {.time_ns = time_ns, .bytes = PacketBuilder::transport(kRcSendOnly, bytes).seal()});
    }
    for (std::uint64_t i = 0; i < count; ++i) {
      Packet& packet = packets.emplace_back(small_packet(random, keys));
      packet.dir = static_cast<std::uint8_t>(are_held ? 1 : random.below(2));
      packet.time_ns = time_ns += random.chance(0.7) ? slot_ns : 0;
    }
    time_ns += slot_ns * random.below(50);
  }
  return packets;
}

std::string random_keyed_trigger(Random& random, std::uint64_t slot_ns) {
  return KeyedWriter(random, slot_ns).file();
}

}  // namespace ibscope::testing
