// Help, time, ranks and the load test.

#include "analysis/table.hpp"
#include "ibscope/units.hpp"
#include "rdma/load.hpp"
#include "shell/help.hpp"
#include "shell/lua_values.hpp"

namespace ibscope::cli::shell {
namespace {

Json print_text(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
  return {};
}

Json print_help(Arguments& given) {
  if (!given.has("call")) return print_text(overview());
  const std::string name = given.text("call");
  if (const Call* const call = find_call(name)) return print_text(help_for(*call));
  Arguments::refuse(
      "call", fmt::format("there is no {}{}", in_quotes(name), suggestion(name, call_names())));
}

Json list_handles(Arguments& given) {
  analysis::Table table({"Name", "Sort", "Adapter", "Attributes"});
  Json list = Json::array();
  for (const rdma::Object* const object : given.session.handles.all()) {
    Json attributes = attributes_of(*object);
    list.push_back(attributes);
    const std::string sort = attributes["sort"];
    for (const char* key : {"name", "sort", "ia"}) attributes.erase(key);
    table.add(
        {object->name, sort, object->ia->name, attributes.empty() ? "" : lua_text(attributes)});
  }
  return given.flag("print") ? print_text(table.text()) : list;
}

Json pass_time(Arguments& given) {
  given.session.wait({}, given.session.deadline(given.time_ns("time")));
  return {};
}

Json gather_values(Arguments& given) {
  std::string mine;
  Json::to_msgpack(given.has("value") ? given.value("value") : Json(false), mine);
  Json values = Json::array();
  for (const std::string& packed : given.session.backend.gather(mine, false)) {
    values.push_back(Json::from_msgpack(packed, true, false));
    if (values.back().is_discarded())
      throw rdma::Failure(rdma::kAbort, "another rank is at another call");
  }
  return values;
}

constexpr std::array<std::pair<const char*, double>, 6> kPercentiles{
    {{"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}, {"max", 1}}};

Json run_load_test(Arguments& given) {
  using enum rdma::Operation;
  constexpr std::array<std::string_view, 3> kNames{"send", "write", "read"};
  rdma::Load load{
      .pattern = given.choice<rdma::Pattern>("pattern", rdma::kPatternNames),
      .operation = std::array{kSend, kWrite, kRead}[given.choice<std::size_t>("operation", kNames)],
      .count = given.number("count", 1, UINT32_MAX),
      .timeout_ns = given.time_ns("timeout")};
  const auto depths = given.numbers("depths", 1, 4096);
  const bool prints = given.flag("print") && given.context.cluster.rank() == 0;
  analysis::Table table({">Size", ">Depth", ">Verified", ">MB/s", ">Messages/s", ">Min", ">p50",
                         ">p90", ">p99", ">p99.9", ">Max"});
  Json rows = Json::array();
  rdma::LoadResult result;
  for (const std::uint64_t size : given.numbers("sizes", 0, rdma::kLargestRegion)) {
    for (const std::uint64_t depth : depths) {
      load.size = size;
      load.depth = static_cast<std::uint32_t>(depth);
      result = run_load(given.session, load);
      const double rate =
          1e9 * static_cast<double>(result.messages) / static_cast<double>(result.elapsed_ns);
      const double bytes_per_second = rate * static_cast<double>(size);
      Json row{{"size", size},
               {"depth", depth},
               {"nodes", result.nodes},
               {"flows", result.flows},
               {"messages", result.messages},
               {"verified", result.verified},
               {"elapsed_ns", result.elapsed_ns},
               {"bytes_per_second", bytes_per_second},
               {"messages_per_second", rate}};
      std::vector cells{format_size(size), std::to_string(depth), std::to_string(result.verified),
                        fmt::format("{:.1f}", bytes_per_second / 1e6), fmt::format("{:.0f}", rate)};
      for (const auto& [name, share] : kPercentiles) {
        row["latency_ns"][name] = result.latency(share);
        cells.push_back(format_time(result.latency(share)));
      }
      rows.push_back(std::move(row));
      table.add(std::move(cells));
    }
  }
  if (prints) {
    print_text(fmt::format(
        "{}, {}: {} nodes, {} flows{}\n{}", lower_case(given.text("operation")),
        lower_case(given.text("pattern")), result.nodes, result.flows,
        given.context.options.backend == BackendName::kModel ? ", in simulated time" : "",
        table.text()));
  }
  return rows;
}

}  // namespace

std::vector<Topic> general_topics() {
  return {
      {"General",
       {{"help",
         "Lists the calls, or the parameters of one",
         {{"call", "", "The function to describe, or its name"}},
         print_help},
        {"handles",
         "Lists the handles",
         {{"print", "true",
           "If false, returns the handles' attributes as a list and prints nothing"}},
         list_handles},
        {"now",
         "Returns the time in nanoseconds. On the model, that is simulated time",
         {},
         [](Arguments& given) { return Json(given.session.backend.now_ns()); }},
        {"sleep", "Lets time pass", {{"time", "1ms", ""}}, pass_time}}},
      {"Clusters",
       {{"barrier",
         "Waits until all ranks have called it",
         {},
         [](Arguments& given) {
           gather_values(given);
           return Json();
         }},
        {"gather",
         "Waits for all ranks, and returns a list with the value of each",
         {{"value", "", "This rank's value. Pass a table by name: gather{value = t}"}},
         gather_values},
        {"load_test",
         "Measures each size at each depth, checks every payload, and returns the rows of the "
         "report",
         {{"pattern", "pairs",
           "pairs (each even node sends to the next), all_to_all, or incast (all send to node 0)"},
          {"operation", "send", "send, write (with immediate data) or read"},
          {"sizes", "4KiB", "The message size, or a list of sizes"},
          {"depths", "16", "Outstanding messages per flow, or a list of such numbers"},
          {"count", "1000", "Messages per flow"},
          {"timeout", "30s", "How long to wait for each completion"},
          {"print", "true", "Rank 0 prints the report"}},
         run_load_test}}}};
}

}  // namespace ibscope::cli::shell
