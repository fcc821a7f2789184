// Faults on the simulated link, the analyzer on it, and traces.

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

// Each parameter that is given becomes the flag of its name.
std::vector<std::string> with_flags(std::vector<std::string> words, const Arguments& given,
                                    std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (given.has(name)) words.insert(words.end(), {fmt::format("--{}", name), given.text(name)});
  }
  return words;
}

Json arm_analyzer(Arguments& given) {
  auto flags = with_flags({}, given,
                          {"when", "trigger", "drop", "mode", "buffer", "position", "segments",
                           "count", "device", "waves"});
  if (given.flag("codes")) flags.emplace_back("--codes");
  const std::string device = lower_case(given.text("device"));
  if (device != "sim" && device != "model")
    Arguments::refuse("device", "only sim and model are on this link");
  given.context.arm(flags, given.text_or_empty("output"));
  return {};
}

Json run_on_trace(const Arguments& given, std::vector<std::string> words,
                  const std::vector<std::string>& last = {}) {
  const std::string path = given.has("trace") ? given.text("trace") : given.context.trace_path;
  if (path.empty())
    throw rdma::Failure(rdma::kInvalidState, "there is no trace before analyzer_stop()");
  words.insert(words.end(), {"--json", "--", path});
  words.insert(words.end(), last.begin(), last.end());
  return objects_from(words);
}

std::vector<Call> fault_calls() {
  return {
      {"fault",
       "Adds a fault, and returns its number. If several faults hit one packet, only the first is applied",
       {{"kind", "",
         "bit, code, disparity, icrc, vcrc, lpcrc, ebp, lose, repeat, delay, credits, retrain or "
         "lane"},
        {"where", "", "An expression that selects the packets. Default: all"},
        {"on", "", "Which kind of packet: data or link. Default: data, or link for lpcrc"},
        {"skip", "0", "How many matching packets pass before the first fault"},
        {"every", "1", "After `skip`, only every nth match can get the fault"},
        {"rate", "1", "The probability that such a match gets the fault"},
        {"ber", "", "A bit error rate, in place of `rate`"},
        {"count", "", "How many times the fault occurs, or \"all\". The default is once, or without limit if `every`, `rate` or `ber` is given"},
        {"duration", "",
         "How long it lasts. Default: 10us for delay and retrain, 100us for credits, and without end for lane"}},
       add_fault},
      {"faults", "Returns how often each fault has `matched`, and how often it was applied (`struck`)", {}, list_faults},
      {"faults_clear",
       "Removes all faults. An effect that has begun, such as a delay, runs to its end",
       {},
       [](Arguments& given) {
         given.context.model().link().faults.list.clear();
         return Json();
       }},
      {"link_arbitration",
       "Sets the VL arbitration of both directions",
       {{"low", "64", "The weights of the low-priority table, in blocks of 64 bytes: a list from VL 0 on, or one number for all VLs"},
        {"high", "0", "The weights of the high-priority table"},
        {"high_limit", "255",
         "How much high priority may send before low priority gets one packet, in units of 4 KiB. 255 is no limit"}},
       set_arbitration},
  };
}

std::vector<Call> analyzer_calls() {
  constexpr std::string_view kAsRecord = "As for `ibscope record`";
  const Parameter trace{"trace", "", "A file. Default: the latest recording"};
  return {
      {"analyzer_arm",
       "Starts to record the simulated link, or the tapped port if a pod is open",
       {{"when", "", kAsRecord},
        {"output", "", "Default: a file that lasts as long as the shell"},
        {"trigger", "", kAsRecord},
        {"drop", "", kAsRecord},
        {"mode", "", kAsRecord},
        {"buffer", "", kAsRecord},
        {"position", "", kAsRecord},
        {"segments", "", kAsRecord},
        {"count", "", kAsRecord},
        {"waves", "", kAsRecord},
        {"codes", "false", kAsRecord},
        {"device", "sim", "sim (the RTL) or model"}},
       arm_analyzer},
      {"analyzer_stop",
       "Lets the link fall quiet, and saves the trace. Returns its `path` and the summary of `record "
       "--json`",
       {},
       [](Arguments& given) { return given.context.stop_analyzer(); }},
      {"trace_decode",
       "Returns the rows of `decode --json`",
       {{"where", "", "An expression"},
        {"level", "packet", ""},
        {"fields", "", "Such as \"bth.psn,dir\""},
        trace},
       [](Arguments& given) {
         return run_on_trace(given, with_flags({"decode"}, given, {"where", "level", "fields"}));
       }},
      {"trace_report",
       "Returns `report --json`",
       {{"report", "errors", "Any report of `ibscope report`"}, trace},
       [](Arguments& given) {
         return run_on_trace(given, {"report", given.text("report")}).at(0);
       }},
      {"trace_verify",
       "Returns `verify --json`, with `passed`",
       {{"script", "", "A file to run in place of the rules"},
        {"rules", "", "Such as \"crc,length\""},
        trace},
       [](Arguments& given) {
         return run_on_trace(given, with_flags({"verify"}, given, {"rules"}),
                             given.has("script") ? std::vector{given.text("script")}
                                                 : std::vector<std::string>())
             .at(0);
       }},
  };
}

}  // namespace

std::vector<Topic> model_topics() {
  return {{"The simulated link", fault_calls()}, {"The analyzer", analyzer_calls()}};
}

}  // namespace ibscope::cli::shell
