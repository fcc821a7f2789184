// Faults, injected packets and arbitration on the simulated link.

#include "ibscope/protocol/builder.hpp"
#include "ibscope/protocol/constants.hpp"
#include "shell/call.hpp"

namespace ibscope::cli::shell {
namespace {

using sim::network::Fault;

std::uint64_t usual_duration_ns(Fault::Type type) {
  return type == Fault::Type::kLane ? 0 : type == Fault::Type::kCredits ? 100'000 : 10'000;
}

Json add_fault(Arguments& given) {
  constexpr std::size_t kMostFaults = 1000;
  constexpr std::uint64_t kLongestTrainingNs = 10'000'000;
  auto& list = given.context.model().link().faults.list;
  if (list.size() == kMostFaults)
    throw rdma::Failure(rdma::kNoResources,
                        fmt::format("there are {} faults already", kMostFaults));
  Fault fault{.type = given.choice<Fault::Type>("kind", Fault::kTypeNames)};
  if (given.has("where")) fault.where = trigger::Expression::parse(given.text("where"), "where");
  const bool on_link =
      given.has("on") ? given.choice<bool>("on", std::array<std::string_view, 2>{"data", "link"})
                      : fault.type == Fault::Type::kLpcrc;
  fault.on = on_link ? Kind::kLinkPacket : Kind::kDataPacket;
  if (!fault.can_strike(fault.on))
    Arguments::refuse(
        "on", fmt::format("{} is not for {} packets", given.text("kind"), given.text("on")));
  if (given.has("rate") && given.has("ber")) Arguments::refuse("ber", "give it or rate, not both");
  if (given.has("ber")) fault.bit_error_rate = given.share("ber");
  fault.rate = given.share("rate");
  fault.skip = given.number("skip", 0, INT64_MAX);
  fault.every = given.number("every", 1, INT64_MAX);
  const bool recurs = given.has("rate") || given.has("ber") || given.has("every");
  const bool has_no_limit = given.has("count") ? given.value("count") == "all" : recurs;
  fault.count = has_no_limit         ? UINT64_MAX
                : given.has("count") ? given.number("count", 1, INT64_MAX)
                                     : 1;
  if (given.has("duration") && fault.type < Fault::Type::kDelay)
    Arguments::refuse("duration", "it is for delay, credits, retrain and lane");
  fault.duration_ns =
      given.has("duration") ? given.time_ns("duration") : usual_duration_ns(fault.type);
  if (fault.type == Fault::Type::kRetrain && fault.duration_ns > kLongestTrainingNs)
    Arguments::refuse("duration", "retraining takes at most 10 ms");
  list.push_back(std::move(fault));
  return list.size();
}

Json list_faults(Arguments& given) {
  Json list = Json::array();
  for (const Fault& fault : given.context.model().link().faults.list) {
    list.push_back({{"kind", analysis::name_in(Fault::kTypeNames, fault.type)},
                    {"matched", fault.matched},
                    {"struck", fault.struck}});
  }
  return list;
}

// False if the packet, as it is so far, lacks the field.
bool set_injected_field(protocol::PacketBuilder& builder, const protocol::Field& field,
                        const Json& value) {
  const Record record{.bytes = builder.from(protocol::Header::kFrame)};
  const protocol::Subject subject(record);
  const auto place = protocol::locate(field, subject);
  if (!place || place->source != protocol::Source::kHeader) return false;
  if (field.format == protocol::Format::kBytes) {
    const Bytes room = protocol::bytes_of_field(field, subject);
    if (room.empty()) return false;
    if (!value.is_string() || value.get<std::string>().size() > room.size())
      Arguments::refuse(
          "fields", fmt::format("{} takes a string of up to {} bytes", field.name, room.size()));
    std::ranges::copy(value.get<std::string>(), builder.from(protocol::Header::kFrame).begin() +
                                                    (room.data() - record.bytes.data()));
    return true;
  }
  if (!protocol::read(*place, subject)) return false;
  if (!value.is_number_integer() || value.get<std::uint64_t>() > protocol::ones(place->bits))
    Arguments::refuse("fields",
                      fmt::format("{} takes a number of {} bits", field.name, place->bits));
  builder.set({field.name, place->header, place->bit, place->bits}, value.get<std::uint64_t>());
  return true;
}

Json inject_packet(Arguments& given) {
  sim::network::Link& link = given.context.model().link();
  const auto opcode = protocol::find_opcode(given.text("opcode"));
  if (!opcode || opcode->field->operand.header != protocol::Header::kBth)
    Arguments::refuse("opcode",
                      fmt::format("{} is no opcode of the BTH", in_quotes(given.text("opcode"))));
  auto builder = protocol::PacketBuilder::transport(opcode->value,
                                                    given.number("size", 0, protocol::kLargestMtu));

  const Json values = given.has("fields") ? given.value("fields") : Json::object();
  if (!values.is_object() && !(values.is_array() && values.empty()))
    Arguments::refuse("fields", R"(it must be a table such as {["bth.psn"] = 7})");
  std::vector<std::pair<const protocol::Field*, Json>> fields;
  for (const auto& item : values.items()) {
    fields.emplace_back(protocol::find_field(item.key()), item.value());
    if (fields.back().first == nullptr)
      Arguments::refuse("fields", protocol::describe_unknown(item.key()));
  }
  // A field can decide whether later ones exist: the QP for a MAD, and its header for an attribute.
  std::ranges::sort(fields, {}, [](const auto& one) {
    return std::tuple(!one.first->places.empty(), one.first->operand.header, one.first->operand.bit,
                      one.first->name);
  });
  for (const auto& [field, value] : fields) {
    if (!set_injected_field(builder, *field, value))
      Arguments::refuse("fields", fmt::format("this packet has no {} to set", field->name));
  }
  link.inject(given.small<std::uint8_t>("dir", 0, hw::kDirections - 1), builder.seal());
  return {};
}

Json set_arbitration(Arguments& given) {
  sim::network::Arbitration tables{.high_limit = given.small<std::uint8_t>("high_limit")};
  for (const auto& [name, weights] : {std::pair{"low", &tables.low}, {"high", &tables.high}}) {
    const auto list = given.numbers(name, 0, UINT8_MAX);
    if (list.size() > weights->size())
      Arguments::refuse(name, fmt::format("there are {} VLs", weights->size()));
    weights->fill(list.size() == 1 && !given.value(name).is_array()
                      ? static_cast<std::uint32_t>(list[0])
                      : 0);
    std::ranges::copy(list, weights->begin());
  }
  sim::network::Link& link = given.context.model().link();
  link.arbitration = tables;
  for (std::uint8_t dir = 0; dir < hw::kDirections; ++dir) link.wake(dir);
  return {};
}

std::vector<Call> fault_calls() {
  return {
      {"fault",
       "Adds a fault, and returns its number. If several faults hit one packet, only the first is "
       "applied",
       {{"kind", "",
         "bit, code, disparity, icrc, vcrc, lpcrc, ebp, lose, repeat, delay, credits, retrain or "
         "lane"},
        {"where", "", "An expression that selects the packets. Default: all"},
        {"on", "", "Which kind of packet: data or link. Default: data, or link for lpcrc"},
        {"skip", "0", "How many matching packets pass before the first fault"},
        {"every", "1", "After `skip`, only every nth match can get the fault"},
        {"rate", "1", "The probability that such a match gets the fault"},
        {"ber", "", "A bit error rate, in place of `rate`"},
        {"count", "",
         "How many times the fault occurs, or \"all\". The default is once, or without limit if "
         "`every`, `rate` or `ber` is given"},
        {"duration", "",
         "How long it lasts. Default: 10us for delay and retrain, 100us for credits, and without "
         "end for lane"}},
       add_fault},
      {"faults",
       "Returns how often each fault has `matched`, and how often it was applied (`struck`)",
       {},
       list_faults},
      {"faults_clear",
       "Removes all faults. An effect that has begun, such as a delay, runs to its end",
       {},
       [](Arguments& given) {
         given.context.model().link().faults.list.clear();
         return Json();
       }},
      {"link_inject",
       "Sends a packet that the adapters cannot make, such as an SMP. It takes no credit and gets "
       "no fault, and only the analyzer sees it",
       {{"opcode", "", "Its name, such as ud.send_only"},
        {"fields", "",
         "Values by field name, such as {[\"bth.psn\"] = 7}. A field of bytes takes a string. The "
         "lengths, the P_Key and the CRCs are filled in, and the rest is 0"},
        {"size", "0", "Bytes of payload. A MAD has 256"},
        {"dir", "0", "The direction"}},
       inject_packet},
      {"link_arbitration",
       "Sets the VL arbitration of both directions",
       {{"low", "64",
         "The weights of the low-priority table, in blocks of 64 bytes: a list from VL 0 on, or "
         "one number for all VLs"},
        {"high", "0", "The weights of the high-priority table"},
        {"high_limit", "255",
         "How much high priority may send before low priority gets one packet, in units of 4 KiB. "
         "255 is no limit"}},
       set_arbitration},
  };
}

}  // namespace

std::vector<Topic> model_topics() { return {{"The simulated link", fault_calls()}}; }

}  // namespace ibscope::cli::shell
