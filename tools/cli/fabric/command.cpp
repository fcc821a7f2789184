#include "commands.hpp"
#include "fabric/plan_flags.hpp"
#include "fabric/render.hpp"
#include "fabric/route.hpp"
#include "fabric/sources.hpp"
#include "fabric/write_text.hpp"
#include "ibscope/trace/output_file.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

using fabric::Fabric;
using fabric::Finding;

enum class FabricFormat : std::uint8_t { kIbnetdiscover, kIblinkinfo, kDot, kJson, kIbsim };
constexpr std::array<std::string_view, 5> kFabricFormats{"ibnetdiscover", "iblinkinfo", "dot",
                                                         "json", "ibsim"};
constexpr std::uint64_t kMostSweeps = 1000;

struct FabricOptions {
  std::string path, port, name_map, plan, anchor, before;
  std::string output = "-";
  bool is_live = false;
  bool json = false;
  bool lists_changes = false;
  std::optional<FabricFormat> format;
  std::uint64_t sweep = 0;
  std::vector<std::uint32_t> route;
  PlanOptions parts;
};

void check_fabric_usage(const FabricOptions& options) {
  const auto need = [](bool holds, const char* message) {
    if (!holds) throw InputError(message);
  };
  need(options.path.empty() == options.is_live, "give a FILE or --live, and not both");
  need(options.port.empty() || options.is_live, "--port is for --live");
  need(!options.plan.empty() + !options.before.empty() + options.lists_changes +
               !options.route.empty() <=
           1,
       "give only one of --expect, --diff, --changes and --route");
  need(options.anchor.empty() || !options.plan.empty(), "--anchor is for --expect");
  need(options.parts.pulled.empty() || !options.is_live, "--pull is for a FILE that is a plan");
  const bool is_json = options.format.value_or(FabricFormat::kJson) == FabricFormat::kJson;
  need(is_json || !options.json, "--json is short for --format json");
  need(is_json || (options.route.empty() && !options.lists_changes),
       "--route and --changes give text or JSON");
}

std::string lines_of(const std::vector<Finding>& findings, std::string_view prefix = "") {
  std::string text;
  for (const Finding& finding : findings) text += fmt::format("{}{}\n", prefix, finding.text);
  return text;
}

class FabricCommand {
 public:
  explicit FabricCommand(const FabricOptions& options)
      : options_(options), format_(options.json ? FabricFormat::kJson : options.format) {}

  int run() {
    // Its faults are quicker to find.
    std::optional<fabric::Plan> plan;
    if (!options_.plan.empty()) plan = read_plan(options_.plan);
    const Fabric found = options_.lists_changes ? read_changes() : read_chosen();
    if (plan) {
      check(found, *plan);
    } else if (!options_.before.empty()) {
      const Fabric before = read(options_.before);
      const auto findings = changes(before, found);
      show({.fabric = found, .findings = &findings},
           fmt::format("Nothing that both show has changed: {} nodes before, {} now.\n",
                       before.nodes.size(), found.nodes.size()));
    } else if (!options_.route.empty()) {
      show_route(found);
    } else if (!options_.lists_changes) {
      show({found});
    }
    trace::OutputFile file(options_.output, output_kind());
    file.write(text_);
    if (!damage_.empty()) {
      const std::string path = file.salvage();
      throw InputError(damage_ +
                       (path == "-" ? "" : "\n  what came before is in " + printable(path)));
    }
    file.commit();
    return status_;
  }

 private:
  [[nodiscard]] trace::FileKind output_kind() const {
    if (format_ == FabricFormat::kJson) return trace::FileKind::kJson;
    if (format_ == FabricFormat::kDot) return trace::FileKind::kDot;
    const bool is_verdict = !options_.plan.empty() || !options_.before.empty() ||
                            options_.lists_changes || !options_.route.empty();
    return is_verdict && !format_ ? trace::FileKind::kText : trace::FileKind::kFabric;
  }

  [[nodiscard]] Fabric named(Fabric found) const {
    if (!options_.name_map.empty()) apply_name_map(found, options_.name_map);
    return found;
  }

  static void report_notices(const Fabric& found, const std::string& path) {
    for (const std::string& notice : found.notices)
      report(fmt::format("{}: {}", printable(path), notice));
  }

  [[nodiscard]] fabric::Plan read_plan(const std::string& path) const {
    fabric::Plan plan = fabric::read_plan(path, options_.parts.folders);
    report_notices(plan.fabric, path);
    return plan;
  }

  Fabric read(const std::string& path, const fabric::SweepVisitor& visit = {}) {
    if (path.empty()) return named(fabric::discover(options_.port));
    if (!options_.parts.pulled.empty() && path == options_.path)
      return named(with_parts_pulled(read_plan(path), options_.parts.pulled));
    fabric::Reading reading = fabric::read_fabric(path, visit, options_.parts.folders);
    report_notices(reading.fabric, path);
    if (damage_.empty()) damage_ = reading.damage;
    if (reading.fabric.nodes.empty() && damage_.empty()) {
      report(fmt::format("{} shows no node: it has no answer to a request for NodeInfo",
                         printable(path)));
      status_ = kAnswerIsNo;
    }
    return named(std::move(reading.fabric));
  }

  Fabric read_chosen() {
    if (options_.sweep == 0) return read(options_.path);
    std::uint64_t sweeps = 1;
    Fabric found = read(options_.path, [&](const Fabric&) { return sweeps++ < options_.sweep; });
    if (sweeps < options_.sweep)
      throw InputError(fmt::format("--sweep: there are only {}", sweeps));
    return found;
  }

  Fabric read_changes() {
    std::optional<Fabric> before;
    std::uint64_t sweep = 0;
    Json list = Json::array();
    const auto take = [&](Fabric now) {
      if (++sweep > kMostSweeps)
        throw InputError(fmt::format("--changes: the limit is {} sweeps", kMostSweeps));
      const auto findings = before ? changes(*before, now) : std::vector<Finding>();
      if (!findings.empty()) status_ = kAnswerIsNo;
      text_ += lines_of(findings, fmt::format("Sweep {}: ", sweep));
      list.push_back({{"sweep", sweep},
                      {"nodes", now.nodes.size()},
                      {"findings", findings_json({.fabric = now, .findings = &findings})}});
      before = std::move(now);
    };
    Fabric last = read(options_.path, [&](Fabric now) {
      take(named(std::move(now)));
      return true;
    });
    take(last);
    if (text_.empty())
      text_ = sweep == 1 ? "There is only one sweep.\n"
                         : fmt::format("Nothing changes in {} sweeps.\n", sweep);
    if (format_) text_ = dump(Json{{"sweeps", list}}) + "\n";
    return last;
  }

  void check(const Fabric& found, const fabric::Plan& plan) {
    std::optional<fabric::Match> pairs;
    try {
      pairs = match(plan, found, options_.anchor);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--anchor: {}", error.what()));
    }
    const auto findings = compare(plan, found, *pairs);
    if (pairs->is_ambiguous && !findings.empty())
      report(
          "no node is named as in the plan, and it fits in more than one way; --anchor says which "
          "is meant");
    std::size_t links = 0;
    found.for_each_link([&links](fabric::End, fabric::End) { ++links; });
    show({found, &plan, &*pairs, &findings},
         fmt::format("The fabric is as planned: {} nodes, {} links.\n", found.nodes.size(), links));
  }

  void show(const FabricView& view, const std::string& all_is_well = "") {
    if (view.findings != nullptr) {
      if (!view.findings->empty()) status_ = kAnswerIsNo;
      text_ = view.findings->empty() ? all_is_well : lines_of(*view.findings);
      if (!format_) return;
      if (format_ != FabricFormat::kJson) std::fputs(text_.c_str(), stderr);
    }
    switch (format_.value_or(FabricFormat::kIbnetdiscover)) {
      case FabricFormat::kIbnetdiscover:
        text_ = as_ibnetdiscover(view.fabric);
        break;
      case FabricFormat::kIblinkinfo:
        text_ = as_iblinkinfo(view.fabric);
        break;
      case FabricFormat::kIbsim:
        text_ = as_ibsim_net(view.fabric);
        break;
      case FabricFormat::kDot:
        text_ = fabric_dot(view);
        break;
      case FabricFormat::kJson:
        text_ = fabric_json(view);
    }
  }

  void show_route(const Fabric& found) {
    const fabric::Route route = find_route(found, options_.route[0], options_.route[1]);
    if (!route.failure.empty()) status_ = kAnswerIsNo;
    Json hops = Json::array();
    for (const auto& [out, in] : route.hops) {
      hops.push_back({{"from", end_json(found, out)}, {"to", end_json(found, in)}});
      text_ += fmt::format("{} -> {}  {}\n", port_name(found, out), port_name(found, in),
                           rate_of(found, out).text());
    }
    text_ += route.failure.empty() ? fmt::format("It arrives after {} links.\n", hops.size())
                                   : route.failure + "\n";
    if (format_)
      text_ = dump(Json{{"hops", hops},
                        {"failure", route.failure.empty() ? Json() : Json(route.failure)}}) +
              "\n";
  }

  const FabricOptions& options_;
  std::optional<FabricFormat> format_;
  std::string text_;
  std::string damage_;
  int status_ = kDone;
};

}  // namespace

void add_fabric(Command& root) {
  const auto options = std::make_shared<FabricOptions>();
  Command command =
      root.subcommand("fabric", "Rebuild the fabric from a trace, and compare it with a plan");
  command
      .option("FILE", "", "A trace, ibnetdiscover's text, -p list or cache, subnet.lst, or a plan",
              store(options->path))
      .flag("--live", "Discover the fabric that this machine is on", options->is_live)
      .option("--port", "CA[:PORT]", "From this adapter", store(options->port))
      .option("--sweep", "N", "As it is known after the trace's nth sweep (default: at its end)",
              [options](const auto& text) { options->sweep = parse_between(text, 1, kMostSweeps); })
      .option("--node-name-map", "FILE", "Lines of a GUID and a name in quotes",
              store(options->name_map))
      .option("--format", "FORMAT", "ibnetdiscover (default), iblinkinfo, dot, json or ibsim",
              [options](const auto& text) {
                options->format = static_cast<FabricFormat>(parse_choice(text, kFabricFormats));
              })
      .flag("--json", "The same as --format json", options->json)
      .option("-o,--output", "FILE", "In place of stdout", store(options->output))
      .option("--expect", "PLAN", "Say how it differs from this plan, or this text of a fabric",
              store(options->plan))
      .option("--anchor", "SYSTEM/PORT[=GUID]",
              "The planned port from which it was discovered, or that of this GUID",
              store(options->anchor))
      .option("--diff", "EARLIER", "Say what has changed since this file", store(options->before))
      .flag("--changes", "Say what changes from each sweep of the trace to the next",
            options->lists_changes)
      .option("--route", "LID,LID", "Follow the forwarding tables from one to the other",
              [options](const auto& text) {
                for (const std::string_view lid : split(text, ','))
                  options->route.push_back(
                      static_cast<std::uint32_t>(parse_between(lid, 1, fabric::kLastLid)));
                if (options->route.size() != 2) throw InputError("give two LIDs, as in 1,42");
              });
  add_plan_flags(command, options->parts);
  command
      .footer("The status is 1 if there is a difference or a change, or the route does not arrive.")
      .runs([options] {
        check_fabric_usage(*options);
        return FabricCommand(*options).run();
      });
}

}  // namespace ibscope::cli
