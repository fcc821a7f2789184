#include "ibscope/protocol/fields.hpp"

#include <cstdio>
#include <memory>

#include "analysis/table.hpp"
#include "commands.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/trace/reader.hpp"
#include "json.hpp"
#include "traces/describe.hpp"

namespace ibscope::cli {

using protocol::Format;

std::string_view type_of(Format format) {
  switch (format) {
    case Format::kInteger:
      return "integer";
    case Format::kGid:
      return "gid";
    case Format::kSeconds:
      return "seconds";
    case Format::kFlag:
      return "flag";
    case Format::kBytes:
      return "bytes";
    case Format::kIpv4:
      return "ipv4";
    case Format::kMac:
      return "mac";
    default:
      return "text";
  }
}

namespace {

struct FieldsOptions {
  std::string part;
  std::string trace;
  bool json = false;
};

int list_fields(const FieldsOptions& options) {
  const auto& [part, trace, json] = options;
  const std::span<const protocol::Field> fields =
      trace.empty() ? protocol::all_fields() : fields_in(trace::Reader(trace).description());
  if (fields.empty()) throw InputError(printable(trace) + ": it has no fields of its own");
  analysis::Table table({"Name", "Type", ">Bits"});
  std::string lines;
  for (const protocol::Field& field : fields) {
    if (field.name.find(lower_case(part)) == std::string_view::npos) continue;
    const bool has_size = field.operand.source == protocol::Source::kHeader &&
                          field.operand.bits != 0 && field.format != Format::kFlag;
    table.add({std::string(field.name), std::string(type_of(field.format)),
               has_size ? std::to_string(field.operand.bits) : ""});
    lines += dump({{"name", field.name},
                   {"type", type_of(field.format)},
                   {"bits", has_size ? Json(field.operand.bits) : Json()},
                   {"alias", field.is_alias}}) +
             '\n';
  }
  if (lines.empty()) {
    report(fmt::format("no field has {} in its name", in_quotes(part)));
    return kAnswerIsNo;
  }
  std::fputs((json ? lines : table.text()).c_str(), stdout);
  return kDone;
}

}  // namespace

void add_fields(Command& root) {
  const auto options = std::make_shared<FieldsOptions>();
  root.subcommand("fields", "List the names that expressions and --fields know")
      .option("PART", "", "Only those with this in their name", store(options->part))
      .option("--of", "TRACE", "Those that the trace describes itself, such as a probe's",
              store(options->trace))
      .flag("--json", "Print one JSON object per line", options->json)
      .runs([options] { return list_fields(*options); });
}

}  // namespace ibscope::cli
