// The UALink pod: its shape, its transactions, loads and faults.

#include "ualink/pod_calls.hpp"
#include "ibscope/units.hpp"
#include "ualink/pod/load.hpp"
#include "ualink/pod_simulation.hpp"

namespace ibscope::cli::shell {
namespace {

namespace pod = sim::pod;

constexpr Parameter kPodPatience{"timeout", "100us", "How long to wait while nothing completes"};

pod::Picoseconds pod_time(const Arguments& given, std::string_view name) {
  return given.time_ns(name) * pod::kNs;
}

std::uint16_t accelerator_number(const Arguments& given, std::string_view name) {
  return given.small<std::uint16_t>(name, 0, pod_of(given.context).parameters().accelerators - 1);
}

pod::TapPlace tap_place(const Arguments& given, std::string_view port, std::uint32_t ports) {
  return {given.small<std::uint32_t>(port, 0, ports - 1),
          given.choice<pod::Side>("side", pod::kSideNames)};
}

Json build_pod(Arguments& given) {
  constexpr std::uint32_t kMostCredits = 4096;
  constexpr std::uint32_t kLargestCost = 1 + pod::kMostBeats;
  const auto delay = [&given](std::string_view name) {
    if (given.time_ns(name) > 1'000'000) Arguments::refuse(name, "the limit is 1 ms");
    return pod_time(given, name);
  };
  const pod::Parameters parameters{
      .accelerators = given.small<std::uint32_t>("accelerators", 2, pod::kMostPorts),
      .switches = given.small<std::uint32_t>("switches", 1, pod::kMostSwitches),
      .gbps = given.small<std::uint32_t>("gbps", 1, 10'000),
      .clock = given.number("clock_ps", 100, 1'000'000),
      .tl_delay = delay("tl_delay"),
      .pcs_delay = delay("pcs_delay"),
      .switch_delay = delay("switch_delay"),
      .memory_delay = delay("memory_delay"),
      .memory_bytes = given.number("memory", 256 << 10),
      .vc_credits = given.small<std::uint32_t>("vc_credits", 0, kMostCredits),
      .pool_credits = given.small<std::uint32_t>("pool_credits", 0, kMostCredits),
      .buffer = given.small<std::uint32_t>("buffer", kLargestCost, kMostCredits),
      .queue = given.small<std::uint32_t>("queue", kLargestCost, kMostCredits),
      .seed = given.context.options.seed};
  if (parameters.memory_bytes % pod::Accelerator::kPageBytes != 0)
    Arguments::refuse("memory", "it must be a multiple of 4 KiB");
  open_pod(given.context, parameters, tap_place(given, "tap", parameters.ports()));
  return {};
}

std::uint16_t transfer_size(std::string_view name, std::uint64_t bytes) {
  if (bytes == 0 || bytes > pod::kLargestTransfer || bytes % 4 != 0)
    Arguments::refuse(name, fmt::format("{} bytes are no multiple of 4 from 4 to 256", bytes));
  return static_cast<std::uint16_t>(bytes);
}

Json result_of(const pod::Transaction& transaction, const pod::Message& response) {
  Json result{{"status", response.status},
              {"tag", response.tag},
              {"latency_ns", pod::in_ns(transaction.latency())}};
  const auto times = transaction.by_layer();
  for (std::size_t i = 0; i < times.size(); ++i)
    result["layers_ns"][pod::kLayerNames[i]] = pod::in_ns(times[i]);
  if (response.data.empty()) return result;
  if (transaction.command == upli::kAtomic) {
    result["old"] = load_little<std::int64_t>(response.data.data());
  } else {
    result["data"] = std::string(response.data.begin(), response.data.end());
  }
  return result;
}

[[noreturn]] void fail_for_time(const Arguments& given, std::uint64_t open) {
  throw rdma::Failure(rdma::kTimeoutExpired,
                      fmt::format("nothing completed for {}; transactions left: {}",
                                  format_time(given.time_ns("timeout")), open));
}

Json transact(Arguments& given, pod::Message request) {
  pod::Pod& pod = pod_of(given.context);
  request.src = accelerator_number(given, "src");
  request.dst = accelerator_number(given, "dst");
  request.vc = given.small<std::uint8_t>("vc", 0, pod::kVcs - 1);
  if (request.command != upli::kMessage)
    request.address = given.number("address", 0, (std::uint64_t{1} << upli::kAddr.bits) - 1);
  const bool is_atomic =
      request.command == upli::kAtomic || request.command == upli::kAtomicNoResult;
  if (request.address % (is_atomic ? 8 : 4) != 0)
    Arguments::refuse("address", fmt::format("it must be a multiple of {}", is_atomic ? 8 : 4));
  if (request.address % pod::kLargestTransfer + request.bytes > pod::kLargestTransfer)
    Arguments::refuse("address", "a transfer cannot cross a multiple of 256");
  if (pod.free_tags(request.src) == 0)
    throw rdma::Failure(rdma::kQueueFull, "all tags of a port are open; call pod_wait()");
  const pod::Picoseconds patience = pod_time(given, "timeout");
  if (!given.flag("wait")) return pod.post(std::move(request)), Json();
  const auto result = std::make_shared<Json>();
  pod.post(std::move(request), [result](const auto& transaction, const auto& response) {
    *result = result_of(transaction, response);
  });
  if (!pod.run_until([&result] { return !result->is_null(); }, patience))
    fail_for_time(given, pod.open());
  return *result;
}

Json send_data(Arguments& given, std::uint8_t command) {
  const std::string data = given.text("data");
  return transact(given, {.command = command,
                          .bytes = transfer_size("data", data.size()),
                          .data = {data.begin(), data.end()}});
}

Json send_atomic(Arguments& given, pod::Atomic operation, std::string_view operand) {
  const bool has_result = operation == pod::kCompareSwap || given.flag("result");
  pod::Message request{.command = has_result ? upli::kAtomic : upli::kAtomicNoResult,
                       .attributes = operation,
                       .bytes = 8,
                       .data = std::vector<std::uint8_t>(16)};
  store_little(request.data.data(), given.number(operand));
  if (operation == pod::kCompareSwap) store_little(&request.data[8], given.number("compare"));
  return transact(given, std::move(request));
}

// Calls `visit` with each piece of the memory, and its offset from the address.
template <typename Visitor>
void for_each_piece(const Arguments& given, std::uint64_t bytes, Visitor visit) {
  pod::Pod& pod = pod_of(given.context);
  pod::Accelerator& accelerator = pod.accelerator(accelerator_number(given, "accelerator"));
  const std::uint64_t room = pod.parameters().memory_bytes;
  const std::uint64_t address = given.number("address", 0, room);
  if (bytes > room - address)
    throw rdma::Failure(rdma::kLengthError, fmt::format("the memory ends at {:#x}", room));
  for (std::uint64_t done = 0; done < bytes;) {
    const auto rest = accelerator.at(address + done);
    const auto piece = rest.first(std::min(rest.size(), bytes - done));
    visit(piece, done);
    done += piece.size();
  }
}

Json peek_memory(Arguments& given) {
  std::string data;
  for_each_piece(given, given.number("size"),
                 [&data](Bytes piece, std::uint64_t) { data.append(piece.begin(), piece.end()); });
  return data;
}

Json poke_memory(Arguments& given) {
  const std::string data = given.text("data");
  for_each_piece(given, data.size(), [&data](std::span<std::uint8_t> piece, std::uint64_t at) {
    std::copy_n(&data[at], piece.size(), piece.begin());
  });
  return {};
}

Json receive_message(Arguments& given) {
  auto& inbox = pod_of(given.context).accelerator(accelerator_number(given, "accelerator")).inbox;
  if (inbox.empty()) return {};
  const pod::Message message = std::move(inbox.front());
  inbox.pop_front();
  return {{"src", message.src}, {"data", std::string(message.data.begin(), message.data.end())}};
}

Json run_pod_load(Arguments& given) {
  using pod::Load;
  const Load load{.pattern = given.choice<Load::Pattern>("pattern", Load::kPatternNames),
                  .operation = given.choice<Load::Operation>("operation", Load::kOperationNames),
                  .bytes = transfer_size("size", given.number("size")),
                  .count = given.number("count", 1, UINT32_MAX),
                  .depth = given.small<std::uint32_t>("depth", 1, pod::kTags),
                  .src = accelerator_number(given, "src"),
                  .dst = accelerator_number(given, "dst"),
                  .vc = given.small<std::uint8_t>("vc", 0, pod::kVcs - 1),
                  .patience = pod_time(given, "timeout")};
  const pod::LoadResult result = run_load(pod_of(given.context), load);
  if (result.missing != 0) fail_for_time(given, result.missing);
  Json latency = Json::object();
  if (result.completed != 0) {
    latency = {{"min", pod::in_ns(result.shortest)},
               {"mean", result.total_latency / static_cast<double>(result.completed) / pod::kNs},
               {"max", pod::in_ns(result.longest)}};
  }
  return {{"completed", result.completed},
          {"failed", result.failed},
          {"wrong", result.wrong},
          {"elapsed_ns", pod::in_ns(result.time)},
          {"gbps", 8 * static_cast<double>(result.bytes) / pod::in_ns(result.time)},
          {"latency_ns", latency}};
}

Json add_pod_fault(Arguments& given) {
  using enum pod::Fault::Type;
  constexpr std::size_t kMostFaults = 1000;
  pod::Pod& pod = pod_of(given.context);
  if (pod.faults().size() == kMostFaults)
    throw rdma::Failure(rdma::kNoResources,
                        fmt::format("there are {} faults already", kMostFaults));
  pod::Fault fault{.type = given.choice<pod::Fault::Type>("kind", pod::Fault::kTypeNames)};
  const auto has = [&given](std::string_view name, bool fits) {
    if (given.has(name) && !fits) Arguments::refuse(name, "it is not for " + given.text("kind"));
    return given.has(name);
  };
  if (given.has("port"))
    fault.port = given.small<std::uint32_t>("port", 0, pod.parameters().ports() - 1);
  if (has("way", fault.type == kCrc || fault.type == kLose || fault.type == kDead))
    fault.place = given.choice<std::uint8_t>("way", pod::kWayNames);
  if (has("channel", fault.type == kLoseCredits || fault.type == kWithhold)) {
    std::vector<std::string_view> names(upli::kChannels.size());
    std::ranges::transform(upli::kChannels, names.begin(), &upli::ChannelInfo::name);
    fault.place = given.choice<std::uint8_t>("channel", names);
  }
  if (has("duration", fault.lasts())) fault.until = pod.time() + pod_time(given, "duration");
  if (has("delay", fault.type == kSlow) || fault.type == kSlow)
    fault.delay = pod_time(given, "delay");
  if (has("status", fault.type == kError))
    fault.status = given.small<std::uint8_t>("status", 1, (1U << upli::kStatus.bits) - 1);
  if (has("skip", !fault.lasts())) fault.skip = given.number("skip", 0, INT64_MAX);
  if (has("every", !fault.lasts())) fault.every = given.number("every", 1, INT64_MAX);
  if (has("rate", !fault.lasts())) fault.rate = given.share("rate");
  if (has("count", !fault.lasts())) {
    if (given.value("count") != "all") fault.count = given.number("count", 1, INT64_MAX);
  } else if (!fault.lasts() && !given.has("every") && !given.has("rate")) {
    fault.count = 1;
  }
  pod.add_fault(fault);
  return pod.faults().size();
}

Json list_pod_faults(Arguments& given) {
  Json list = Json::array();
  const pod::Pod& pod = pod_of(given.context);
  for (const pod::Fault& fault : pod.faults()) {
    list.push_back(
        {{"kind", analysis::name_in(pod::Fault::kTypeNames, fault.type)},
         {"port", analysis::or_null(fault.port)},
         {"active", fault.struck < fault.count && (!fault.until || pod.time() < *fault.until)},
         {"matched", fault.matched},
         {"struck", fault.struck}});
  }
  return list;
}

std::vector<Call> pod_shape_calls() {
  const Parameter side{"side", "originator",
                       "Which of the port's interfaces to tap: originator or completer"};
  return {
      {"pod_open",
       "Builds a pod, which replaces any earlier one",
       {{"accelerators", "4",
         "How many accelerators. Each has one port on each switch, and a pod has at most 256 "
         "ports"},
        {"switches", "1", "How many switches, up to 4"},
        {"gbps", "400", "The rate of a link in each direction"},
        {"clock_ps", "1000", "The period of UPLI's clock"},
        {"tl_delay", "10ns", "The transaction layer's delay, at each end of a transfer"},
        {"pcs_delay", "20ns", "The delay of each link"},
        {"switch_delay", "50ns", ""},
        {"memory_delay", "50ns", ""},
        {"memory", "1MiB", "The size of each accelerator's memory"},
        {"vc_credits", "16", "Credits for each VC of each channel"},
        {"pool_credits", "64", "Shared credits for each channel"},
        {"buffer", "256", "TL flits that a link's receiver holds for each VC and class"},
        {"queue", "32", "TL flits that a switch's output holds for each VC and class"},
        {"tap", "0", "The port that the analyzer sees"},
        side},
       build_pod},
      {"pod_tap",
       "Moves the tap",
       {{"port", "", "The port's number, which is accelerator × switches + switch"}, side},
       [](Arguments& given) {
         move_tap(given.context,
                  tap_place(given, "port", pod_of(given.context).parameters().ports()));
         return Json();
       }},
      {"pod_report",
       "Returns the counts of each link, and the latency by layer",
       {},
       [](Arguments& given) { return pod_of(given.context).report(); }},
      {"pod_fault",
       "Adds a fault, and returns its number",
       {{"kind", "", "crc, lose, lose_credits, error, withhold_credits, slow or dead"},
        {"port", "", "The port that has the fault. Default: all"},
        {"way", "", "For crc, lose and dead: up (towards the switch) or down. Default: both"},
        {"channel", "",
         "For credits: request, orig_data, read_response or write_response. Default: all"},
        {"skip", "0",
         "For crc, lose, lose_credits and error: how many matches pass before the first fault"},
        {"every", "1", "After `skip`, only every nth match can get the fault"},
        {"rate", "1", "The probability that such a match gets the fault"},
        {"count", "",
         "How many times the fault occurs, or \"all\". The default is once, or without limit if "
         "`every` or `rate` is given"},
        {"duration", "", "How long withhold_credits, slow or dead lasts. Default: without end"},
        {"delay", "1us", "For slow: the extra delay of the port's memory"},
        {"status", "2", "For error: the status of the response"}},
       add_pod_fault},
      {"pod_faults",
       "Returns whether each fault is still `active`, how often it has `matched`, and how often it "
       "was applied (`struck`)",
       {},
       list_pod_faults},
      {"pod_faults_clear",
       "Removes all faults",
       {},
       [](Arguments& given) {
         pod_of(given.context).clear_faults();
         return Json();
       }},
  };
}

std::vector<Call> pod_traffic_calls() {
  const Parameters ends{{"src", "0", "The accelerator that sends the request"},
                        {"dst", "1", "The accelerator that answers"}};
  const Parameter address{"address", "0", ""};
  const Parameter data{"data", "", "A multiple of 4 bytes, up to 256"};
  const Parameter accelerator{"accelerator", "", "The accelerator's number"};
  const Parameters how{
      {"vc", "0", ""},
      {"wait", "true", "If false, the call only posts the request and returns nothing"},
      kPodPatience};
  return {
      {"pod_read",
       "Reads remote memory. Returns `status`, `tag`, `latency_ns`, `layers_ns` and `data`",
       ends + Parameters{address, {"size", "64", data.help}} + how,
       [](Arguments& given) {
         return transact(
             given, {.command = upli::kRead, .bytes = transfer_size("size", given.number("size"))});
       }},
      {"pod_write", "Writes remote memory. Returns `status`, `tag`, `latency_ns` and `layers_ns`",
       ends + Parameters{address, data, {"full", "false", "Use the command write_full"}} + how,
       [](Arguments& given) {
         return send_data(given, given.flag("full") ? upli::kWriteFull : upli::kWrite);
       }},
      {"pod_fetch_add",
       "Adds atomically to 8 remote bytes. Returns what pod_write does, and their `old` value",
       ends +
           Parameters{address,
                      {"add", "1", ""},
                      {"result", "true",
                       "If false, uses the atomic without a result, so there is no `old`"}} +
           how,
       [](Arguments& given) { return send_atomic(given, pod::kAdd, "add"); }},
      {"pod_compare_swap",
       "Replaces 8 remote bytes by `swap` if they equal `compare`. Returns what pod_fetch_add does",
       ends +
           Parameters{address,
                      {"compare", "", "The value that the memory must have"},
                      {"swap", "", "The value to write"}} +
           how,
       [](Arguments& given) { return send_atomic(given, pod::kCompareSwap, "swap"); }},
      {"pod_send", "Sends a message", ends + Parameters{data} + how,
       [](Arguments& given) { return send_data(given, upli::kMessage); }},
      {"pod_receive",
       "Returns the oldest message's `src` and `data`, or nil",
       {accelerator},
       receive_message},
      {"pod_wait",
       "Runs until no transaction is open",
       {kPodPatience},
       [](Arguments& given) {
         pod::Pod& pod = pod_of(given.context);
         if (!pod.run_until([&pod] { return pod.open() == 0; }, pod_time(given, "timeout")))
           fail_for_time(given, pod.open());
         return Json();
       }},
      {"pod_sleep",
       "Lets the pod's time pass",
       {{"time", "", "How much time passes"}},
       [](Arguments& given) {
         pod_of(given.context).run_for(pod_time(given, "time"));
         return Json();
       }},
      {"pod_peek",
       "Reads an accelerator's memory directly, without a transaction",
       {accelerator, address, {"size", "", "How many bytes"}},
       peek_memory},
      {"pod_poke",
       "Writes an accelerator's memory directly, without a transaction",
       {accelerator, address, {"data", "", "Any bytes"}},
       poke_memory},
      {"pod_load",
       "Runs a pattern on the first 192 KiB of each memory, and checks all data. Returns "
       "`completed`, "
       "`failed`, `wrong`, `elapsed_ns`, `gbps` and `latency_ns`",
       {{"pattern", "pairs", "pairs, all_to_all, incast or one_to_one"},
        {"operation", "write", "write, read, atomic or mixed"},
        {"size", "256", "Bytes of each read or write"},
        {"count", "1000", "Transactions from each source"},
        {"depth", "64", "Outstanding transactions at each source"},
        {"src", "0", "The source, for one_to_one"},
        {"dst", "1", "The destination, for one_to_one and incast"},
        {"vc", "0", ""},
        kPodPatience},
       run_pod_load},
  };
}

}  // namespace

std::vector<Topic> pod_topics() {
  return {{"The UALink pod", pod_shape_calls()}, {"The pod's traffic", pod_traffic_calls()}};
}

}  // namespace ibscope::cli::shell
