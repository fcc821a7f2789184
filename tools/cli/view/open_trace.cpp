#include "view/open_trace.hpp"

#include <deque>
#include <thread>

#include "fabric/render.hpp"
#include "fabric/sources.hpp"
#include "terminal.hpp"
#include "traces/analyses.hpp"
#include "traces/rate_flags.hpp"
#include "traces/selection.hpp"
#include "trigger_explain.hpp"
#include "view/own_fields.hpp"

namespace ibscope::cli {
namespace {

using namespace analysis;

Assignments saved_in(const Snapshot& snapshot) {
  Assignments assignments;
  try {
    assignments.add_saved(snapshot.metadata().assignments);
  } catch (const InputError&) {
    // The overview's pass gives the notice.
    return {};
  }
  return assignments;
}

std::optional<trigger::Expression> expression_of(const std::string& text, std::string_view origin,
                                                 Level level,
                                                 const protocol::Description* description) {
  if (trim(text).empty()) return std::nullopt;
  trigger::Expression expression = trigger::Expression::parse(text, origin, description);
  if (level != Level::kPacket) return for_rows(std::move(expression));
  refuse_row_fields(expression.root);
  return expression;
}

protocol::Kinds kinds_named(const std::string& names) {
  protocol::Kinds kinds = 0;
  for (const std::string_view name : split(names, ','))
    kinds |= name.empty() ? 0 : 1U << parse_choice(name, hw::kKindNames);
  return kinds;
}

}  // namespace

struct OpenTrace::Job {
  Job(const Snapshot& snapshot, Assignments assignments, Work work)
      : scan(snapshot, [this, assignments = std::move(assignments), work = std::move(work)](
                           trace::Reader& reader, const auto& goes_on) {
          Outcome outcome;
          result = work(reader, {.assignments = assignments, .goes_on = goes_on}, outcome);
          return outcome;
        }) {}

  Json result;
  Scan scan;
};

OpenTrace::Stamp OpenTrace::Stamp::of(const std::filesystem::path& path) {
  std::error_code absent;
  struct stat file {};
  stat(path.c_str(), &file);
  return {file.st_ino, file_size(path, absent), last_write_time(path, absent)};
}

std::string OpenTrace::Stamp::text() const {
  return fmt::format("{}-{}-{}", inode, bytes, time.time_since_epoch().count());
}

OpenTrace::OpenTrace(std::filesystem::path path, const std::string& name)
    : path_(std::move(path)),
      stamp_(Stamp::of(path_)),
      version_(stamp_.value_or(Stamp()).text()),
      snapshot_inode_(stamp_.value_or(Stamp()).inode),
      snapshot_(path_, name),
      comment_(snapshot_.metadata().comment),
      assignments_(saved_in(snapshot_)),
      overview_(snapshot_, assignments_) {}

bool OpenTrace::is_stale() const {
  const std::scoped_lock lock(mutex_);
  return stamp_ && stamp_ != Stamp::of(path_);
}

Json OpenTrace::facts() const {
  Json facts = overview_.facts();
  const std::scoped_lock lock(mutex_);
  std::map<std::uint64_t, Json> by_frame;
  for (const Json& marker : facts["markers"]) by_frame[marker["frame"]] = marker;
  for (const auto& [frame, marker] : markers_)
    by_frame[frame] = {{"frame", frame}, {"time_ns", marker.time_ns}, {"text", marker.text}};
  facts["markers"] = Json::array();
  for (const auto& [frame, marker] : by_frame) {
    if (!text_in(marker, "text").empty()) facts["markers"].push_back(marker);
  }
  facts.update(own_fields_json(description()));
  facts["version"] = version_;
  facts["cards"] = Json::array();
  for (const trace::Card& card : snapshot_.metadata().cards)
    facts["cards"].push_back(printable(card.name));
  facts["comment"] = comment_;
  facts["can_change"] = snapshot_.metadata().format == "pcapng" && !snapshot_.was_packed();
  facts["settings"] = parse_object(snapshot_.metadata().settings);
  facts["assignments"] = parse_object(assignments_.to_json())["assignments"];
  return facts;
}

// A choice that was made for another trace falls back to the first.
std::uint64_t OpenTrace::card_in(const Request& request) const {
  return request.number("card") < snapshot_.metadata().cards.size() ? request.number("card") : 0;
}

std::shared_ptr<const Overview> OpenTrace::overview_of_link(const Request& request) {
  if (snapshot_.metadata().cards.empty()) return {std::shared_ptr<void>(), &overview_};
  const std::uint64_t card = card_in(request);
  return links_.get(std::to_string(card), [&] {
    const std::scoped_lock lock(mutex_);
    return std::make_shared<Overview>(snapshot_, assignments_, card);
  });
}

std::vector<std::uint64_t> OpenTrace::frames_with_error(const Request& request) {
  const Request whole{{{"name", "errors"}, {"card", request.text("card")}}};
  Json answer;
  while ((answer = report(whole))["status"]["done"] == false && !stop_requested())
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  for (const Json& kind : answer["result"]["kinds"]) {
    if (text_in(kind, "layer") + '/' + text_in(kind, "kind") == request.text("only"))
      return kind["frames"];
  }
  return {};
}

std::shared_ptr<Index> OpenTrace::index(const Request& request, const std::string& wanted) {
  const auto level = static_cast<Level>(
      request.text("level").empty() ? 0 : parse_choice(request.text("level"), kLevelNames));
  const std::string hidden = level == Level::kPacket ? request.text("hide") : "";
  const std::string only = level == Level::kPacket ? request.text("only") : "";
  return indexes_.get(
      dump({level, trim(request.text("filter")), hidden, wanted, only,
            only.empty() ? 0 : card_in(request)}),
      [&]() -> std::shared_ptr<Index> {
        Choice choice{level, expression_of(request.text("filter"), "filter", level, description()),
                      expression_of(wanted, "find", level, description()), kinds_named(hidden)};
        if (!only.empty()) choice.frames = frames_with_error(request);
        const std::scoped_lock lock(mutex_);
        choice.assignments = assignments_;
        for (const auto& [frame, marker] : markers_) choice.markers[frame] = marker.text;
        if (level == Level::kPacket)
          return std::make_shared<PacketIndex>(snapshot_, std::move(choice));
        return std::make_shared<RowIndex>(snapshot_, std::move(choice));
      });
}

Json OpenTrace::report(const Request& request) {
  const std::string name = request.text("name");
  const ReportType* const type = name == "verify" ? nullptr : &report_named(name);
  ReportOptions chosen;
  if (!request.text("from").empty()) chosen.range.from = Range::Bound::parse(request.text("from"));
  if (!request.text("before").empty())
    chosen.range.to = {.time_ns = request.number("before"), .is_excluded = true};
  const std::uint64_t card = card_in(request);
  RateFlags rate;
  if (!request.text("rate").empty()) rate.options().set("rate", request.text("rate"));
  chosen.link_bits_per_second = rate.bits_per_second();
  chosen.line_bits_per_bit = rate.line_bits_per_bit();
  CongestionOptions congestion;
  if (!trim(request.text("dscp")).empty()) add_dscp_priorities(request.text("dscp"), congestion);
  const auto work = [=](trace::Reader& reader, Options options, Outcome& outcome) {
    reader.choose_card(card);
    options.link_bits_per_second = chosen.link_bits_per_second;
    options.congestion = congestion;
    if (type != nullptr) {
      Json result = type->make(chosen)->make(reader, options, outcome);
      result.erase("series");
      return result;
    }
    const Verdict verdict = verify_trace(reader, options);
    outcome = verdict.outcome;
    return verdict.json();
  };
  return progress_of(jobs_,
                     dump({name, card, request.text("from"), request.text("before"),
                           request.text("rate"), request.text("dscp")}),
                     work);
}

Json OpenTrace::fabric_report(const Request& request, const Folder& folder) {
  const std::string anchor = request.text("anchor");
  const std::filesystem::path path =
      request.text("plan").empty() ? "" : folder.resolve(request.text("plan"));
  const auto work = [=](trace::Reader& reader, const Options& options, Outcome& outcome) {
    std::optional<fabric::Plan> plan;
    if (!path.empty())
      plan =
          fabric::read_plan(path, {}, [&](const auto& netlist) { (void)folder.resolve(netlist); });
    const fabric::Reading reading = fabric::read_trace(reader, {}, options.goes_on);
    outcome.damage = reading.damage;
    if (!plan) return Json::parse(fabric_json({.fabric = reading.fabric, .is_brief = true}));
    const fabric::Match pairs = match(*plan, reading.fabric, anchor);
    const auto findings = compare(*plan, reading.fabric, pairs);
    return Json::parse(fabric_json({reading.fabric, &*plan, &pairs, &findings, true}));
  };
  return progress_of(
      jobs_, dump({"fabric", path, Stamp::of(path).time.time_since_epoch().count(), anchor}), work);
}

Json OpenTrace::explain(const Request& request) {
  const auto program = trigger::Program::parse(request.text("text"), "trigger", description());
  const std::uint64_t card = card_in(request);
  const auto work = [program, card](trace::Reader& reader, const Options& options,
                                    Outcome& outcome) {
    constexpr std::size_t kMostSteps = 200;
    std::deque<Json> steps;
    std::uint64_t count = 0;
    const auto take = [&](const Json& step) {
      steps.push_back(step);
      if (++count > kMostSteps) steps.pop_front();
    };
    const auto read_on = [&]() -> std::optional<trace::Metadata> {
      while (options.goes_on() && reader.next() != nullptr) continue;
      return reader.metadata();
    };
    reader.choose_card(card);
    const Explanation found = explain_trigger(
        program, reader, {.take_json = take, .goes_on = options.goes_on, .survey = read_on});
    outcome.notices = found.notices;
    return Json{{"steps", steps},
                {"step_count", count},
                {"outcome", found.outcome},
                {"lines", found.lines}};
  };
  return progress_of(trials_, dump({request.text("text"), card}), work);
}

Json OpenTrace::progress_of(Recent<Job>& jobs, const std::string& name, const Work& work) {
  const auto job = jobs.get(name, [&] {
    const std::scoped_lock lock(mutex_);
    return std::make_shared<Job>(snapshot_, assignments_, work);
  });
  const Json status = job->scan.status();
  return {{"status", status}, {"result", status["done"] == true ? job->result : Json()}};
}

std::optional<std::string> OpenTrace::changed_marker(std::uint64_t frame) const {
  const std::scoped_lock lock(mutex_);
  const auto found = markers_.find(frame);
  return found == markers_.end() ? std::nullopt : std::optional(found->second.text);
}

void OpenTrace::save(const trace::Annotations& changes, const std::function<void()>& then) {
  const std::scoped_lock alone(saving_);
  std::unique_lock lock(mutex_);
  const std::optional<Stamp> before = std::exchange(stamp_, {});
  lock.unlock();
  try {
    trace::annotate(path_, changes);
  } catch (...) {
    lock.lock();
    stamp_ = before;
    throw;
  }
  lock.lock();
  // A file with hard links is changed in place, and the snapshot with it: it must be read anew.
  const Stamp now = Stamp::of(path_);
  stamp_ = now.inode == snapshot_inode_ ? Stamp() : now;
  then();
}

Json OpenTrace::comments(std::uint64_t frame) const {
  Json list = Json::array();
  for (const trace::Comment& comment : trace::read_comments(path_, frame))
    list.push_back({{"text", comment.text}, {"is_ours", comment.is_ours}});
  return {{"comments", list}};
}

void OpenTrace::set_comment(std::uint64_t frame, std::uint64_t time_ns, const std::string& old,
                            const std::string& text) {
  trace::Annotations changes{.replaced = std::vector{old}};
  if (frame == 0) {
    changes.comment = text;
  } else {
    changes.markers[frame] = text;
  }
  save(changes, [&] {
    std::vector<std::string> texts;
    for (trace::Comment& one : trace::read_comments(path_, frame))
      texts.push_back(std::move(one.text));
    if (frame == 0) {
      comment_ = fmt::to_string(fmt::join(texts, "\n"));
    } else {
      markers_[frame] = {time_ns, fmt::to_string(fmt::join(texts, ", "))};
    }
  });
  indexes_.forget([](const std::string& name) {
    return lower_case(name).find("comment") != std::string::npos;
  });
}

void OpenTrace::assign(const std::string& text) {
  if (lower_case(trim(text)).ends_with(".lua"))
    throw InputError("a decoder is assigned with 'ibscope assign'");
  Assignments changed;
  const auto change = [&](const std::string& saved) {
    changed.add_saved(saved);
    changed.add(text);
    return changed.to_json();
  };
  save({.assignments = change}, [&] {
    // What is undone must stay, to hide what the snapshot has.
    assignments_.add(text);
  });
  indexes_.forget([](const std::string&) { return true; });
  jobs_.forget([](const std::string&) { return true; });
}

}  // namespace ibscope::cli
