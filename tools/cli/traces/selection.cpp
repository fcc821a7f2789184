#include "traces/selection.hpp"

#include "fabric/sources.hpp"

#include "analysis/packet_text.hpp"

namespace ibscope::cli {
namespace {

constexpr std::array kRowSources{protocol::Source::kRow, protocol::Source::kRowText};

bool is_only_in_rows(const protocol::Operand& operand) {
  return std::ranges::count(kRowSources, operand.source) != 0 &&
         !analysis::PacketFields::has(static_cast<protocol::RowField>(operand.bit));
}

void refuse_row_field(const protocol::Operand& operand, std::string_view name) {
  if (is_only_in_rows(operand))
    throw InputError(fmt::format(
        "{} is about a row, which a packet is not: add --level transport, mad, sa, srp or scsi",
        in_quotes(name)));
}

}  // namespace

void refuse_row_fields(const trigger::Node& node) {
  if (node.type == trigger::Node::Type::kTest) refuse_row_field(node.test.operand, node.test.text);
  for (const trigger::Node& child : node.children) refuse_row_fields(child);
}

void Selection::settle() {
  const protocol::Description* const description = source.description();
  if (where_text) where = trigger::Expression::parse(*where_text, "--where", description);
  try {
    for (const std::string& list : column_lists)
      std::ranges::copy(columns_named(list, description), std::back_inserter(columns));
  } catch (const InputError& error) {
    throw capture::BadOption("fields", error.what());
  }
  if (level != analysis::Level::kPacket) {
    if (where) where = analysis::for_rows(*where);
    return;
  }
  if (where) refuse_row_fields(where->root);
  for (const Column& column : columns) refuse_row_field(column.field->operand, column.name);
}

bool Selection::reads(protocol::Source wanted) const {
  return (where && where->root.reads(wanted)) ||
         std::ranges::any_of(columns, [wanted](const Column& column) {
           return column.field->operand.source == wanted;
         });
}

bool Selection::reads_row_fields() const {
  return std::ranges::any_of(kRowSources, [this](protocol::Source one) { return reads(one); });
}

void add_selection_flags(Command& command, Selection& selection) {
  add_source_flags(command, selection.source);
  command
      .option("--where", "EXPR", "Only what matches",
              [&selection](const auto& text) { selection.where_text = text; })
      .option("--level", "LEVEL", "packet (default), transport, mad, sa, srp or scsi",
              [&selection](const auto& text) {
                selection.level =
                    static_cast<analysis::Level>(parse_choice(text, analysis::kLevelNames));
              })
      .repeated("--fields", "A,B", "Only these fields; 'ibscope fields' lists them",
                [&selection](const auto& text) { selection.column_lists.push_back(text); })
      .option("--names", "FILE", "Name the LIDs by this fabric, as 'ibscope fabric' reads it",
              [&selection](const auto& text) {
                selection.names = std::make_unique<fabric::LidNames>();
                selection.names->take_from(fabric::read_fabric(text).fabric);
              })
      .flag("--all", "Show ordered sets and changes of the link too", selection.all)
      .flag("--detail", "Show every field, the bytes and the raw codes under each line",
            selection.detail);
  add_range_flags(command, selection.range);
}

}  // namespace ibscope::cli
