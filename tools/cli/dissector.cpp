#include "dissector.hpp"

#include <memory>

#include "commands.hpp"
#include "front_end_hooks.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::cli {
namespace {

constexpr std::uint32_t kFirstUserLinkType = 147;

constexpr std::string_view kLuaFunctions = R"lua(
local function make_field(spec)
  local label = spec.name:match("[^.]*$")
  if spec.is_payload or spec.bits > 64 then return ProtoField.bytes(spec.name, label) end
  if spec.bits == 0 then return ProtoField.none(spec.name, label) end
  local make = spec.bits > 32 and ProtoField.uint64 or ProtoField.uint32
  return make(spec.name, label, spec.bits > 16 and base.HEX or base.DEC, spec.values)
end

local function has(frame, spec)
  if spec.bit + spec.bits > 8 * frame:len() then return false end
  for _, condition in ipairs(spec.conditions) do
    local bit, bits, value = condition[1], condition[2], condition[3]
    if bit + bits > 8 * frame:len() or frame():bitfield(bit, bits) ~= value then return false end
  end
  return not spec.is_payload or spec.bit < 8 * frame:len()
end

-- Gives its text for the Info column, if it has one.
local function add(tree, frame, spec)
  local label = spec.name:match("[^.]*$")
  local first = math.floor(spec.bit / 8)
  local length = spec.is_payload and frame:len() - first
    or math.ceil((spec.bit + spec.bits) / 8) - first
  if spec.is_payload or spec.bits == 0 or spec.bits > 64 then
    tree:add(spec.field, frame(first, length))
    return spec.bits == 0 and not spec.is_payload and label or nil
  end
  local value = frame():bitfield(spec.bit, spec.bits)
  tree:add(spec.field, frame(first, length), value)
  if spec.bits > 32 then return label .. "=0x" .. value:tohex():gsub("^0+(.)", "%1") end
  local named = spec.values and spec.values[value]
  return label .. "=" .. (named or string.format(spec.bits > 16 and "0x%x" or "%d", value))
end

local function register(name, encapsulation, specs)
  local protocol = Proto(name, name .. " (ibscope)")
  local fields, by_name = {}, {}
  for _, spec in ipairs(specs) do
    if not by_name[spec.name] then
      by_name[spec.name] = make_field(spec)
      table.insert(fields, by_name[spec.name])
    end
    spec.field = by_name[spec.name]
  end
  protocol.fields = fields
  function protocol.dissector(frame, info, root)
    local tree = root:add(protocol, frame())
    local words = {}
    for _, spec in ipairs(specs) do
      if has(frame, spec) then words[#words + 1] = add(tree, frame, spec) end
    end
    info.cols.protocol = name
    info.cols.info = table.concat(words, " ")
  end
  DissectorTable.get("wtap_encap"):add(encapsulation, protocol)
end
)lua";

// Each name has only letters, digits, _ and dots, so it needs no escapes.
std::string lua_of(const Dissection::Field& field) {
  std::string text = fmt::format(R"(  {{name = "{}", bit = {}, bits = {}, conditions = {{)",
                                 field.name, field.bit, field.bits);
  for (const auto& [bit, bits, value] : field.conditions)
    text += fmt::format("{{{}, {}, {}}},", bit, bits, value);
  text += field.is_payload ? "}, is_payload = true" : "}";
  // Wireshark's Lua has no names for the values of wider fields.
  if (field.values.empty() || field.bits > 32) return text + "},\n";
  text += ", values = {";
  for (const auto& [name, value] : field.values)
    text += fmt::format(R"([{}] = "{}",)", value, name);
  return text + "}},\n";
}

std::string lua_of(const Dissection& dissection) {
  std::string text = fmt::format("\nregister(\"{}\", wtap_encaps.USER{}, {{\n", dissection.name,
                                 dissection.link_type - kFirstUserLinkType);
  for (const Dissection::Field& field : dissection.fields) text += lua_of(field);
  return text + "})\n";
}

int write_dissector(const std::string& trace, const std::string& output) {
  const protocol::Description* const description =
      trace.empty() ? nullptr : trace::Reader(trace).description();
  std::string text = fmt::format("-- {}: a dissector for Wireshark. Do not edit it.\n{}",
                                 trace::kSourceMark, kLuaFunctions);
  for (const FrontEnd* const front_end : front_ends()) {
    if (front_end->dissection == nullptr) continue;
    if (const auto dissection = front_end->dissection(description)) text += lua_of(*dissection);
  }
  trace::OutputFile file(output, trace::FileKind::kSource);
  file.write(text);
  file.commit();
  return kDone;
}

}  // namespace

void add_dissector(Command& root) {
  const auto paths = std::make_shared<std::pair<std::string, std::string>>("", "-");
  root.subcommand("dissector", "Write a Lua dissector for the frames that Wireshark does not know")
      .option("TRACE", "", "A trace with fields of your own, such as a probe's",
              store(paths->first))
      .option("-o,--output", "FILE.lua", "The file to write (default: stdout)",
              store(paths->second))
      .footer("Give the file to Wireshark or tshark as -X lua_script:FILE.lua.")
      .runs([paths] { return write_dissector(paths->first, paths->second); });
}

}  // namespace ibscope::cli
