// Each trigger file of release 0.1.0 still stays quiet on healthy traffic, and fires on its fault.
#include <filesystem>
#include <map>

#include "ibscope/protocol/builder.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {
namespace {

using namespace protocol;

struct Field {
  HeaderField field;
  Value value;
};

// `at` is in microseconds.
Packet packet(std::uint64_t at, std::uint8_t opcode, std::initializer_list<Field> fields = {},
              const std::vector<std::uint8_t>& payload = {}) {
  auto builder =
      PacketBuilder::transport(opcode, opcode == kUdSendOnly ? kMadPacketBytes : payload.size());
  if (opcode != kUdSendOnly) builder.set(kBthDestqp, 0x40);
  for (const auto& [field, value] : fields) builder.set(field, value);
  std::ranges::copy(payload, builder.from(Header::kPayload).begin());
  return {.dir = kOpcodes[opcode].response,
          .time_ns = 1'000'000'000 + 1000 * at,
          .bytes = builder.seal()};
}

Packet send(std::uint64_t at, unsigned psn) {
  return packet(at, kRcSendOnly, {{kBthPsn, psn}, {kBthA, 1}});
}
Packet answer(std::uint64_t at, unsigned syndrome, unsigned psn = 0) {
  return packet(at, kRcAcknowledge, {{kAethSyndrome, syndrome}, {kBthPsn, psn}});
}
Packet mad(std::uint64_t at, unsigned method, std::uint64_t id, unsigned status = 0) {
  return packet(at, kUdSendOnly,
                {{kMadMethod, method}, {kMadTransactionid, id}, {kMadStatus, status}});
}
Packet credit(std::uint64_t at) {
  return {Kind::kLinkPacket, 1, false, send(at, 0).time_ns, PacketBuilder::link().seal()};
}
Packet training(std::uint64_t at) { return {Kind::kTs1, 0, false, send(at, 0).time_ns}; }
Packet damaged(std::uint64_t at, bool before_the_link = false) {
  Packet bad = send(at, 0);
  bad.bytes[9] ^= 0x80;
  if (before_the_link) reseal_variant_crc(bad.bytes);
  return bad;
}

constexpr unsigned kAck = 0x1F;
constexpr unsigned kRnr = 0x21;
constexpr unsigned kNak = 0x60;

// The fault follows the healthy traffic. Its last packet fires the trigger, unless a timer does.
struct Recipe {
  Packets healthy;
  Packets fault;
  Kind fires_on = Kind::kDataPacket;
};

const std::map<std::string, Recipe>& recipes() {
  static const std::map<std::string, Recipe> kRecipes{
      {"first-nak", {{answer(0, kAck), answer(1, kNak + 2)}, {answer(2, kNak)}}},
      {"rnr-storm", {{answer(0, kRnr), answer(30, kRnr), answer(60, kRnr)}, {answer(70, kRnr)}}},
      {"nak-without-retry",
       {{answer(0, kNak, 5), send(900, 5), send(3000, 6)},
        {answer(3001, kNak, 7), send(3002, 8), send(4100, 7)},
        Kind::kTimer}},
      {"missing-ack",
       {{send(0, 1), answer(90, kAck, 2), send(100, 0xFFFFFF), answer(110, kAck, 0), credit(300)},
        {send(301, 3), answer(302, kAck, 2), credit(500)},
        Kind::kTimer}},
      {"psn-jump", {{send(0, 0xFFFFFE), send(1, 0xFFFFFF), send(2, 0)}, {send(3, 2)}}},
      {"unanswered-mad",
       {{mad(0, 1, 7), mad(9000, 0x81, 7), credit(30'000)},
        {mad(30'001, 2, 8), mad(30'002, 0x81, 8 + (1ULL << 32)), credit(50'000)},
        Kind::kTimer}},
      {"mad-error", {{mad(0, 0x81, 1, 0x8000), mad(1, 1, 1, 4)}, {mad(2, 0x81, 1, 0x801C)}}},
      {"crc-burst",
       {{damaged(0), damaged(1), damaged(2), damaged(3), damaged(1100)},
        {damaged(1101), damaged(1102), damaged(1103), damaged(1104)}}},
      {"corrupted-upstream", {{send(0, 0), damaged(1)}, {damaged(2, true)}}},
      {"retraining", {{send(0, 0)}, {training(5)}, Kind::kTs1}},
      {"credits-stop",
       {{credit(0), credit(290), credit(580)}, {send(700, 0), send(900, 1)}, Kind::kTimer}},
      {"write-into-region",
       {{packet(0, kRcRdmaWriteOnly, {{kRethVa, 0x7F0000002000}}),
         packet(1, kRcRdmaReadRequest, {{kRethVa, 0x7F0000001000}})},
        {packet(2, kRcRdmaWriteFirst, {{kRethVa, 0x7F0000001FFF}})}}},
      {"payload-pattern",
       {{packet(0, kRcSendOnly, {}, {0xDE, 0xAD, 0xBE})},
        {packet(1, kRcRdmaWriteOnly, {}, {0xDE, 0xAD, 0xBE, 0x01})}}},
      {"broken-message",
       {{packet(0, kRcSendFirst), packet(1, kRcSendLast), send(2, 0)},
        {packet(3, kRcSendFirst), packet(4, kRcSendMiddle), send(5, 0)}}},
      {"slow-read",
       {{packet(0, kRcRdmaReadRequest), packet(19, kRcRdmaReadResponseOnly), credit(50)},
        {packet(51, kRcRdmaReadRequest), packet(65, kRcRdmaReadResponseFirst),
         packet(75, kRcRdmaReadResponseLast)},
        Kind::kTimer}},
      {"retries-exhausted",
       {{answer(0, kNak), answer(1, kNak), answer(2, kAck), answer(3, kNak), answer(4, kNak),
         answer(5, kNak)},
        {answer(6, kNak)}}},
      {"scope-sync", {{damaged(0), send(20, 0)}, {damaged(21)}}}};
  return kRecipes;
}

TEST(ReleasedTriggers, EachFiresOnItsFaultAndNotBefore) {
  std::size_t files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(IBSCOPE_SOURCE_DIR "/tests/formats/triggers-v1")) {
    SCOPED_TRACE(file.path());
    ++files;
    const Recipe& recipe = recipes().at(file.path().stem());
    Rig rig;
    rig.board.pins = {{10'000, Kind::kInput, 4}};
    rig.settings.trigger = trigger::Program::load(file.path());
    EXPECT_FALSE(rig.record(recipe.healthy).trigger());

    Packets all = recipe.healthy;
    all.insert(all.end(), recipe.fault.begin(), recipe.fault.end());
    const Saved marked = rig.record(all).trigger().value();
    EXPECT_EQ(marked.kind, recipe.fires_on);
    EXPECT_GT(marked.time_ns + 10,
              all[all.size() - (recipe.fires_on == Kind::kTimer ? 2 : 1)].time_ns);
  }
  EXPECT_EQ(files, recipes().size());
}

}  // namespace
}  // namespace ibscope::testing
