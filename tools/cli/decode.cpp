#include <cstdio>
#include <memory>
#include <optional>
#include <vector>

#include "commands.hpp"
#include "describe.hpp"
#include "ibscope/trace/subjects.hpp"
#include "ibscope/trigger/expression.hpp"

namespace ibscope::cli {
namespace {

using protocol::kind_bit;

struct DecodeOptions {
  std::string path;
  std::optional<std::string> where;
  std::vector<const protocol::Field*> fields;
  bool json = false;
  bool all = false;
};

void parse_fields(std::string_view text, std::vector<const protocol::Field*>& fields) {
  for (const std::string_view name : split(text, ',')) {
    if (name.empty()) throw InputError("a field's name is empty");
    fields.push_back(protocol::find_field(name));
    if (fields.back() == nullptr) throw InputError(protocol::describe_unknown(name));
  }
}

// Lines for programs are frames, unless more is asked for by name. People also see what is rare.
protocol::Kinds shown_kinds(const DecodeOptions& options,
                            const std::optional<trigger::Expression>& where) {
  const bool for_people = options.fields.empty() && !options.json;
  if (options.all) return ~protocol::Kinds{0};
  if (where) return for_people ? where->kinds : protocol::kPacketKinds | where->named_kinds;
  if (!for_people) return protocol::kPacketKinds;
  return ~(protocol::kOrderedSetKinds | kind_bit(Kind::kLinkState));
}

int decode(const DecodeOptions& options) {
  std::optional<trigger::Expression> where;
  if (options.where) where = trigger::Expression::parse(*options.where, "--where");
  const protocol::Kinds kinds = shown_kinds(options, where);
  trace::Reader reader(options.path);
  std::string line;
  trace::for_each_subject(reader, [&](const protocol::Subject& subject) {
    if ((kinds & kind_bit(subject.record.kind)) == 0 || (where && !where->matches(subject)))
      return true;
    line.clear();
    if (options.fields.empty()) {
      options.json ? append_json(line, subject) : append_summary(line, subject);
    } else {
      options.json ? append_json(line, subject, options.fields)
                   : append_columns(line, subject, options.fields);
    }
    line += '\n';
    return std::fwrite(line.data(), 1, line.size(), stdout) == line.size();
  });
  return kDone;
}

}  // namespace

void add_decode(Command& root) {
  const auto options = std::make_shared<DecodeOptions>();
  root.subcommand("decode", "List the packets of a trace")
      .required("FILE", "", "pcap, pcapng or ERF, gzipped or not", store(options->path))
      .option("--where", "EXPR", "Only what matches",
              [&where = options->where](const auto& text) { where = text; })
      .option(
          "--level", "LEVEL", "packet (default)",
          [](const auto& text) { parse_choice(text, std::array<std::string_view, 1>{"packet"}); })
      .repeated("--fields", "A,B", "Print these fields, separated by tabs",
                [&fields = options->fields](const auto& text) { parse_fields(text, fields); })
      .flag("--json", "Print one JSON object per line", options->json)
      .flag("--all", "Show ordered sets and changes of the link too", options->all)
      .runs([options] { return decode(*options); });
}

}  // namespace ibscope::cli
