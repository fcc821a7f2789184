#include "support/random_expression.hpp"

#include <fmt/format.h>

#include <array>

#include "ibscope/protocol/front_end.hpp"

namespace ibscope::testing {
namespace {

using protocol::Value;

std::string flag(Random& random) {
  constexpr std::array kFlags{
      "ack",        "nak",        "rnr",          "mad",       "link",        "grh",
      "reth",       "aeth",       "payload",      "immdt",     "xrceth",      "error",
      "error.icrc", "error.vcrc", "error.length", "error.ebp", "error.lpcrc", "dir == 0",
      "dir == 1",   "ts1",        "ts2",          "skip",      "ud.send_only"};
  return random.pick(kFlags);
}

std::string relation(Random& random, const std::string& name, Value value, std::uint32_t bits) {
  const Value all = protocol::ones(bits);
  const auto near = [&] { return (value + random.below(5) - 2) & all; };
  switch (random.below(6)) {
    case 0: {
      const Value a = near();
      const Value b = near();
      return fmt::format("{} in {{{:#x}..{:#x}, {:#x}}}", name, std::min(a, b), std::max(a, b),
                         near());
    }
    case 1: {
      const Value mask = Value{random.bits()} << random.below(bits) & all;
      return fmt::format("{} & {:#x} {} {:#x}", name, mask, random.pick(std::array{"==", "!="}),
                         value & mask);
    }
    case 2: {
      std::string pattern = fmt::format("{:0{}b}", value, bits);
      for (char& digit : pattern) digit = random.chance(0.6) ? 'x' : digit;
      return fmt::format("{} {} 0b{}", name, random.pick(std::array{"==", "!="}), pattern);
    }
    case 3:
      return fmt::format("{} == {:#x}", name, value);
    default:
      return fmt::format("{} {} {:#x}", name,
                         random.pick(std::array{"==", "!=", "<", "<=", ">", ">="}), near());
  }
}

std::string comparison(Random& random, const Sample& sample) {
  while (true) {
    const Packet& packet = sample.packets[random.below(sample.packets.size())];
    Record record = sim::to_record(packet);
    record.protocol = sample.protocol;
    const protocol::Subject subject(record);
    if (random.chance(0.02)) return relation(random, "frame.len", packet.bytes.size(), 14);
    if (random.chance(0.06)) {
      const bool in_payload = random.chance(0.6);
      const Bytes bytes =
          subject.layout.from(in_payload ? protocol::Header::kPayload : protocol::Header::kFrame);
      // Now and then it reaches past the end.
      const auto offset = static_cast<std::uint32_t>(random.below(bytes.size() + 1));
      const auto length = static_cast<std::uint32_t>(random.between(1, 6));
      return relation(random,
                      fmt::format("{}[{}:{}]", in_payload ? "payload" : "frame", offset, length),
                      protocol::read_bits(bytes, 8 * offset, 8 * length), 8 * length);
    }
    if (sample.protocol != hw::Protocol::kInfiniband && random.chance(0.5)) {
      const protocol::Field own = random.pick(protocol::front_end(sample.protocol).fields);
      if (own.format == protocol::Format::kBytes || own.format == protocol::Format::kFlag)
        return std::string(own.name);
      if (const auto value = protocol::value_of(own, subject))
        return relation(random, std::string(own.name), *value, own.operand.bits);
    }
    const protocol::HeaderField field = random.pick(protocol::kHeaderFields);
    const protocol::Operand operand{protocol::Source::kHeader, field.header, field.bit, field.bits};
    if (const auto value = protocol::read(operand, subject)) {
      return relation(random, std::string(field.name), *value, field.bits);
    }
  }
}

}  // namespace

std::string random_expression(Random& random, const Sample& sample, int depth) {
  if (depth == 0 || random.chance(0.2))
    return random.chance(0.25) ? flag(random) : comparison(random, sample);
  const std::string left = random_expression(random, sample, depth - 1);
  if (random.chance(0.2)) return fmt::format("not ({})", left);
  const std::string right = random_expression(random, sample, depth - 1);
  return fmt::format("({}) {} ({})", left, random.chance(0.5) ? "and" : "or", right);
}

std::string random_search(Random& random, const Sample& sample) {
  const std::vector<std::uint8_t>& bytes =
      sample.packets[random.below(sample.packets.size())].bytes;
  const std::size_t length = random.between(1, hw::kPatternBytes);
  // Half of them lie near the end, where the payload, the padding and the CRCs meet.
  const std::size_t reach =
      random.chance(0.5) ? bytes.size() : std::min<std::size_t>(bytes.size(), 16);
  std::size_t at = bytes.size() - random.below(reach + 1);
  std::string pattern;
  for (std::size_t i = 0; i < length; ++i, ++at) {
    std::string digits = fmt::format("{:02x}", at < bytes.size() ? bytes[at] : 0);
    if (random.chance(0.1)) digits[random.below(2)] = 'x';
    pattern += (i == 0 ? "" : ":") + digits;
  }
  constexpr std::array kParts{"frame", "frame", "payload", "payload", "mad.data", "frame[9:7]"};
  return fmt::format("{} contains {}", random.pick(kParts), pattern);
}

std::string random_field_pair(Random& random) {
  if (random.chance(0.1))
    return fmt::format("frame[2:4] {} frame[6:4]", random.chance(0.5) ? "==" : "!=");
  constexpr std::array kFields{"lrh.slid",
                               "lrh.dlid",
                               "lrh.vl",
                               "lrh.sl",
                               "bth.psn",
                               "bth.destqp",
                               "bth.psn & 6",
                               "frame.len",
                               "aeth.msn",
                               "reth.r_key",
                               "aeth.syndrome.credit_count",
                               "frame[0:4]"};
  constexpr std::array kForms{"{0} == {1}",
                              "{0} != {1}",
                              "{0} < {1}",
                              "{0} <= {1}",
                              "{0} > {1}",
                              "{0} >= {1}",
                              "{0} before {1}",
                              "{0} - {1} < {2}",
                              "({0} - {1}) > 1",
                              "{0} == {1} + {2}",
                              "{0} - {1} in {{0, 2..3}}"};
  const char* const left = random.pick(kFields);
  const char* const right = random.pick(kFields);
  const std::uint64_t number = random.between(1, 3);
  return fmt::format(fmt::runtime(random.pick(kForms)), left, right, number);
}

}  // namespace ibscope::testing
