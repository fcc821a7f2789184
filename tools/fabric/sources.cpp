#include "fabric/sources.hpp"

#include <fmt/core.h>

#include "fabric/lines.hpp"
#include "fabric/plan.hpp"
#include "fabric/source_text.hpp"
#include "fabric/sweep.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

constexpr std::uint32_t kCacheMagic = 0x8FE7832B;

// After the GUID. The tools of infiniband-diags need no quotes either.
std::string_view mapped_name(Cursor& cursor) {
  const bool is_apart = cursor.rest.starts_with(' ') || cursor.rest.starts_with('\t');
  if (cursor.accept("\"")) return cursor.until("\"");
  const std::string_view name = trim(cursor.rest.substr(0, cursor.rest.find('#')));
  if (!is_apart || name.empty()) cursor.lacks("a name after the GUID");
  return name;
}

}  // namespace

Reading read_trace(trace::Reader& reader, const SweepVisitor& visit,
                   const std::function<bool()>& goes_on) {
  Sweep sweep;
  std::optional<Fabric> chosen;
  if (visit) {
    sweep.on_new_sweep = [&] {
      if (!visit(sweep.result())) chosen = sweep.result();
    };
  }
  Reading reading;
  try {
    for (const trace::Entry* entry = nullptr;
         !chosen && (!goes_on || goes_on()) && (entry = reader.next()) != nullptr;)
      sweep.add(protocol::Subject(entry->record));
  } catch (const trace::DamagedFile& error) {
    reading.damage = error.what();
  }
  reading.fabric = chosen ? std::move(*chosen) : std::move(sweep).result();
  return reading;
}

Reading read_fabric(const std::string& path, const SweepVisitor& visit,
                    const std::vector<std::string>& netlist_folders) {
  trace::InputFile file(path);
  const Bytes start = file.peek(sizeof kCacheMagic);
  if (start.size() == sizeof kCacheMagic &&
      load_little<std::uint32_t>(start.data()) == kCacheMagic) {
    if (path == "-" || file.is_packed()) file.fail("a cache must be a plain file");
    return {load_cache(path)};
  }
  if (trace::looks_like_text(file.peek(64))) {
    const SourceText source(file);
    if (!source.is_plan()) return {source.fabric()};
    return {parse_plan(file.name(), source.text(), netlists_for(path, netlist_folders)).fabric};
  }
  trace::Reader reader(std::move(file));
  return read_trace(reader, visit);
}

void apply_name_map(Fabric& fabric, const std::string& path) {
  for_each_line(path, read_text_file(path, kLongestText),
                [&fabric](std::string_view line, std::size_t) {
                  if (line.starts_with('#')) return;
                  Cursor cursor(line);
                  const std::uint64_t guid = cursor.number(16, "a GUID");
                  const std::string_view name = mapped_name(cursor);
                  if (const auto node = fabric.find_by_node_guid(guid))
                    fabric.nodes[*node].alias = name;
                });
}

void link_once(Fabric& fabric, End one, End other) {
  for (const auto& [end, partner] : {std::pair{one, other}, {other, one}}) {
    const Node& node = fabric.nodes[end.node];
    if (end.port == 0 || end.port > node.last_port())
      throw InputError(fmt::format("{} has no port {}", printable(node.name()), end.port));
    const auto remote = one == other ? one : fabric.at(end).remote;
    if (remote && (remote != partner || one == other))
      throw InputError(fmt::format("{} is used twice: it leads to {} too", port_name(fabric, end),
                                   port_name(fabric, *remote)));
  }
  fabric.link(one, other);
}

}  // namespace ibscope::fabric
