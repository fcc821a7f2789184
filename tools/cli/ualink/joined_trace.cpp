#include "ualink/joined_trace.hpp"

#include <optional>

#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/writer.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

void add_counts(Json& sum, const Json& part) {
  for (const char* key : {"packets", "link_packets", "bytes", "lost", "errors"}) {
    if (part.contains(key)) sum[key] = analysis::count_in(sum, key) + analysis::count_in(part, key);
  }
}

Json joined_summary(const Json& earlier, Json later) {
  if (earlier.is_null()) return later;
  add_counts(later, earlier);
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir)
    add_counts(later["seen"][dir], earlier["seen"][dir]);
  for (const char* key : {"start_time_ns", "from_reset"}) later[key] = earlier[key];
  return later;
}

}  // namespace

std::vector<std::uint64_t> join_traces(const std::vector<std::string>& parts,
                                       const std::string& output) {
  trace::OutputFile file(output);
  std::optional<trace::Writer> writer;
  std::vector<std::uint64_t> frames;
  std::string model;
  Json summary;
  for (const std::string& part : parts) {
    trace::Reader reader(part);
    const trace::Entry* entry = reader.next();
    if (!writer)
      writer.emplace(file, reader.metadata(), protocol::front_end(hw::Protocol::kUalink).link_type);
    for (; entry != nullptr; entry = reader.next()) writer->copy(*entry);
    frames.push_back(writer->frames());
    model = reader.metadata().model;
    summary = joined_summary(summary, analysis::parse_object(reader.metadata().summary));
  }
  if (writer && !model.empty()) writer->write_model(model);
  if (writer) writer->write_summary(dump(summary));
  file.commit();
  return frames;
}

}  // namespace ibscope::cli
