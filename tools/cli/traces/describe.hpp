#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/row.hpp"

// The ways in which a packet, an event or a row is shown. Each appends a line, without its end.
namespace ibscope::cli {

struct Column {
  const protocol::Field* field;
  std::string name;
};

std::string_view type_of(protocol::Format format);

// From "A,B". Throws InputError.
std::vector<Column> columns_named(std::string_view names,
                                  const protocol::Description* description = nullptr);

// A packet's subject must have its PacketFields.
void append_summary(TextBuffer& line, const protocol::Subject& subject);
void append_summary(TextBuffer& line, const analysis::Row& row, const fabric::LidNames* names);

// With every field that it has.
void append_json(TextBuffer& line, const protocol::Subject& subject);
void append_json(TextBuffer& line, const analysis::Row& row);

// More lines, each after a line end.
void append_detail(TextBuffer& line, const protocol::Subject& subject);
void append_detail(TextBuffer& line, const analysis::Row& row);

enum class Style : std::uint8_t { kTabs, kCsv, kJson };
void append_columns(TextBuffer& line, const protocol::Subject& subject,
                    std::span<const Column> columns, Style style);
void append_columns(TextBuffer& line, const analysis::Row& row, std::span<const Column> columns,
                    Style style);

// Those of all headers, in order.
const std::vector<const protocol::Field*>& usual_fields();
// What follows the name of an event that is no packet.
std::string event_detail(const Record& record);
// The fields of the MAD's class and attribute.
std::vector<const protocol::Field*> attribute_fields(const protocol::Subject& subject);
// The frame number, the time and the direction that each summary starts with.
void append_place(TextBuffer& line, std::uint64_t frame, std::int64_t time_ns,
                  const Record& record);

}  // namespace ibscope::cli
