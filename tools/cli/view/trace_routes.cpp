#include "view/trace_routes.hpp"

#include "analysis/faults.hpp"
#include "analysis/management/mad_text.hpp"
#include "analysis/packet_text.hpp"
#include "capture/export.hpp"
#include "command_line.hpp"
#include "traces/describe.hpp"
#include "traces/selection.hpp"
#include "view/open_trace.hpp"
#include "view/own_fields.hpp"

namespace ibscope::cli {
namespace {

using namespace analysis;
using protocol::Field;
using protocol::Subject;

constexpr std::uint64_t kMostItems = 300;
constexpr std::uint64_t kMostSteps = 4000;
constexpr std::size_t kPayloadInARow = 12;
constexpr std::size_t kMostBytesShown = 16 << 10;

// `added` are those that the user wants in the list, beside the usual ones.
Json fields_of(const Subject& subject, bool in_detail, std::span<const std::string_view> added) {
  std::vector<const Field*> fields = usual_fields();
  std::ranges::copy(described_fields(subject), std::back_inserter(fields));
  if (in_detail || !added.empty()) {
    std::ranges::copy_if(attribute_fields(subject), std::back_inserter(fields),
                         [&](const Field* field) {
                           return in_detail || std::ranges::count(added, field->name) != 0;
                         });
  }
  Json list = Json::array();
  for (const Field* field : fields) {
    const bool is_shown_apart =
        field->name == "payload" || field->name == "codes" || field->name == "frame.comment";
    if (std::string text; !is_shown_apart && append_field(text, *field, subject))
      list.push_back({field->name, text});
  }
  return list;
}

Json packet_item(const OpenTrace& trace, const Subject& subject, const trace::Entry& entry,
                 const Spot& spot, const Request& request) {
  const bool in_detail = request.text("detail") == "true";
  const std::string added = request.text("added");
  const Record& record = subject.record;
  const Bytes payload = subject.layout.from(protocol::Header::kPayload);
  const auto text = [&subject](protocol::RowField field) {
    return subject.row->text(field).value_or("");
  };
  Json item{{"type", "packet"},
            {"key", spot.key},
            {"frame", entry.frame},
            {"time_ns", static_cast<std::int64_t>(record.time_ns - subject.first_frame_ns)},
            {"dir", record.has_direction() ? Json(record.dir) : Json()},
            {"card", record.card},
            {"frame_before", spot.frame},
            {"order", name_in(PsnOrder::kPlaceNames, trace.overview().order_of(entry.frame))},
            {"kind", name(record.kind)},
            {"name", text(protocol::RowField::kOperation)},
            {"src", text(protocol::RowField::kSrc)},
            {"dst", text(protocol::RowField::kDst)},
            {"decoded", text(protocol::RowField::kDecoded)},
            {"note", trim(event_detail(record))},
            {"length", record.original_length},
            {"payload_bytes", subject.layout.payload_bytes()},
            {"payload", to_hex(payload.first(std::min(payload.size(), kPayloadInARow)))},
            {"errors", error_names(record)},
            {"trigger", record.trigger},
            {"marker", printable(trace.changed_marker(entry.frame)
                                     .value_or(fmt::to_string(fmt::join(entry.markers, ", "))))},
            {"fields",
             record.is_packet()
                 ? fields_of(subject, in_detail,
                             added.empty() ? std::vector<std::string_view>() : split(added, ','))
                 : Json::array()}};
  if (subject.layout.has(protocol::Header::kMad))
    item["highlights"] = printable(mad_highlights(subject));
  Json& faults = item["faults"] = Json::array();
  for (const auto& [words, from, to] : faults_of(subject))
    faults.push_back({{"text", words}, {"place", {from, to}}});
  if (!in_detail) return item;
  item["hex"] = to_hex(record.bytes.first(std::min(record.bytes.size(), kMostBytesShown)));
  Json& codes = item["codes"] = Json::array();
  for (const std::uint16_t packed :
       record.codes.first(std::min(record.codes.size(), kMostBytesShown))) {
    const auto raw = hw::RawCode::unpack(packed);
    codes.push_back({raw.code, raw.code_error, raw.disparity_error});
  }
  // Where each field lies, to light it up in the bytes.
  Json& places = item["places"] = Json::object();
  for (const Json& pair : item["fields"]) {
    const auto operand =
        locate(*protocol::find_field(pair[0].get<std::string>(), record.description), subject);
    if (!operand || (operand->source != protocol::Source::kHeader &&
                     operand->source != protocol::Source::kHeaderText))
      continue;
    const std::uint32_t bit = 8 * subject.layout.offset(operand->header) + operand->bit;
    places[pair[0].get<std::string>()] = {bit / 8, divide_up(bit + operand->bits, 8U)};
  }
  return item;
}

Json items(OpenTrace& trace, const Request& request) {
  const auto index = trace.index(request);
  Json result{{"status", index->scan().status()}, {"count", index->size()}};
  const std::uint64_t from = request.number("from");
  const std::uint64_t count = std::min(request.number("count"), kMostItems);
  Json& list = result["items"] = Json::array();
  if (const auto* const rows = dynamic_cast<const RowIndex*>(index.get())) {
    for (std::uint64_t at = from; at < rows->size() && at - from < count; ++at)
      list.push_back(rows->item_at(at));
  } else if (count != 0) {
    dynamic_cast<const PacketIndex&>(*index).read(
        from, [&](const Subject& subject, const trace::Entry& entry, const Spot& spot) {
          list.push_back(packet_item(trace, subject, entry, spot, request));
          return list.size() < count;
        });
  }
  return result;
}

// The first of a list such as "3-5,9".
Json frames(OpenTrace& trace, const Request& request) {
  const auto index =
      std::dynamic_pointer_cast<PacketIndex>(trace.index({{{"hide", request.text("hide")}}}));
  const Json status = index->scan().status();
  const std::string runs = request.text("frames");
  Json list = Json::array();
  for (const std::string_view run : split(runs, ',')) {
    if (run == "..." || list.size() == kMostItems) break;
    const auto ends = split(run, '-');
    const std::uint64_t last = parse_number(ends.back());
    const std::uint64_t position = index->locate(&Spot::frame, parse_number(ends.front()));
    if (index->locate(&Spot::frame, last) == index->size() && status["done"] == false)
      return {{"status", status}, {"items", Json()}};
    index->read(position, [&](const Subject& subject, const trace::Entry& entry, const Spot& spot) {
      if (entry.frame != 0 && entry.frame <= last)
        list.push_back(packet_item(trace, subject, entry, spot, request));
      return spot.frame < last && list.size() < kMostItems;
    });
  }
  return {{"status", status}, {"items", list}};
}

// "position" is null while the index has not got that far.
Json place_in(const Index& index, std::uint64_t Spot::*member, std::uint64_t value) {
  const Json status = index.scan().status();
  const std::uint64_t size = index.size();
  const std::uint64_t position = index.locate(member, value);
  if (position >= size && status["done"] == false)
    return {{"status", status}, {"position", Json()}};
  return {{"status", status},
          {"position", std::min(position, std::max<std::uint64_t>(size, 1) - 1)}};
}

Json locate_item(OpenTrace& trace, const Request& request) {
  constexpr std::array kMembers{&Spot::key, &Spot::frame, &Spot::time_ns};
  const std::size_t by =
      parse_choice(request.text("by"), std::array<std::string_view, 3>{"key", "frame", "time"});
  const auto index = trace.index(request);
  Json place = place_in(*index, kMembers[by], request.number("at"));
  const auto* const rows = dynamic_cast<const RowIndex*>(index.get());
  if (rows != nullptr && kMembers[by] == &Spot::frame && !place["position"].is_null()) {
    if (const auto holder = rows->position_holding(request.number("at")))
      place["position"] = *holder;
  }
  return place;
}

// The next match after the key, or the one before it. It goes round at the ends.
Json find_item(OpenTrace& trace, const Request& request) {
  const auto matches = trace.index(request, request.text("find"));
  const Json status = matches->scan().status();
  const bool back = request.text("back") == "true";
  const std::uint64_t size = matches->size();
  const std::uint64_t next = matches->locate(&Spot::key, request.number("key") + (back ? 0 : 1));
  const bool may_change = status["done"] == false && (next >= size || (back && next == 0));
  if (size == 0 || may_change) return {{"status", status}, {"position", Json()}, {"count", size}};
  const std::uint64_t match = (back ? next + size - 1 : next) % size;
  Json result = place_in(*trace.index(request), &Spot::key, matches->spot_at(match).key);
  result.update({{"match", match + 1}, {"count", size}, {"counted", status["done"]}});
  return result;
}

Json timeline(OpenTrace& trace, const Request& request) {
  const std::uint64_t from_ns = request.number("from");
  const std::uint64_t steps = request.number("steps");
  if (request.number("to") <= from_ns || steps == 0 || steps > kMostSteps ||
      request.number("vl") > 15)
    throw InputError("the timeline needs a rising range, 1 to 4000 steps, and a VL up to 15");
  return trace.overview_of_link(request)->timeline(
      from_ns, request.number("to"), steps,
      request.text("vl").empty() ? std::nullopt : std::optional(request.number("vl")));
}

Json check_expression(const Request& request, const protocol::Description* description) {
  const auto expression =
      trigger::Expression::parse(request.text("text"), request.text("origin"), description);
  if (request.text("level") == "packet") refuse_row_fields(expression.root);
  return Json::object();
}

class Traces {
 public:
  explicit Traces(const Folder& folder) : folder_(folder) {}

  std::shared_ptr<OpenTrace> open(const std::string& name) {
    const std::filesystem::path path = folder_.resolve(name);
    const auto get = [&] {
      return recent_.get(path, [&] { return std::make_shared<OpenTrace>(path, name); });
    };
    if (auto trace = get(); !trace->is_stale()) return trace;
    recent_.forget([&path](const std::string& known) { return known == path; });
    return get();
  }

 private:
  const Folder& folder_;
  Recent<OpenTrace> recent_{3};
};

}  // namespace

void add_trace_routes(Routes& routes, const Folder& folder, const std::string& first) {
  const auto traces = std::make_shared<Traces>(folder);
  if (!first.empty()) traces->open(first);
  const auto add = [&](const std::string& name, bool changes,
                       Json (*answer)(OpenTrace&, const Request&)) {
    routes[name] = {changes, [traces, answer](const Request& request) {
                      return answer(*traces->open(request.text("file")), request);
                    }};
  };
  add("trace", false, [](OpenTrace& trace, const Request&) { return trace.facts(); });
  routes["check"] = {false, [traces, &folder](const Request& request) {
                       const std::string file = request.text("file");
                       return check_expression(request, file.empty()
                                                            ? description_to_record(request, folder)
                                                            : traces->open(file)->description());
                     }};
  add("version", false, [](OpenTrace& trace, const Request&) {
    return Json{{"version", trace.version()}};
  });
  add("explain", true,
      [](OpenTrace& trace, const Request& request) { return trace.explain(request); });
  add("items", false, items);
  add("frames", false, frames);
  add("locate", false, locate_item);
  add("find", false, find_item);
  add("timeline", false, timeline);
  routes["report"] = {false, [traces, &folder](const Request& request) {
                        const auto trace = traces->open(request.text("file"));
                        return request.text("name") == "fabric"
                                   ? trace->fabric_report(request, folder)
                                   : trace->report(request);
                      }};
  add("comments", false, [](OpenTrace& trace, const Request& request) {
    return trace.comments(request.number("frame"));
  });
  add("marker", true, [](OpenTrace& trace, const Request& request) {
    if (request.number("frame") == 0) throw InputError("a marker needs a frame");
    trace.set_comment(request.number("frame"), request.number("time_ns"), request.text("old"),
                      request.text("text"));
    return trace.facts();
  });
  add("comment", true, [](OpenTrace& trace, const Request& request) {
    trace.set_comment(0, 0, request.text("old"), request.text("text"));
    return trace.facts();
  });
  add("assign", true, [](OpenTrace& trace, const Request& request) {
    trace.assign(request.text("text"));
    return trace.facts();
  });
  routes["convert"] = {
      true, [&folder](const Request& request) {
        const std::string name =
            std::filesystem::path(request.text("file")).replace_extension("marked.pcapng");
        if (exists(folder.resolve(name)))
          throw InputError(fmt::format("{} is there already; open that", in_quotes(name)));
        capture::Selection all{.source = {.path = folder.resolve(request.text("file"))}};
        capture::Observer quiet;
        const Outcome outcome = export_packets(all, {.output = folder.resolve(name)}, quiet);
        if (!outcome.damage.empty()) throw InputError(outcome.damage);
        return Json{{"file", name}};
      }};
}

}  // namespace ibscope::cli
