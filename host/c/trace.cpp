#include <memory>
#include <optional>

#include "guard.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/writer.hpp"
#include "records.hpp"

using namespace ibscope;
using c::guard;

struct ibscope_trace {
  explicit ibscope_trace(const char* path) : file(path) {}

  // The trace starts with what the device taps and its filter omits, and only a record tells that.
  trace::Writer& writer(const Record& first) {
    if (committed) throw InputError("the trace has been committed");
    if (!started) {
      const trace::Metadata metadata{
          .settings = R"({"made_by":"libibscope )" IBSCOPE_VERSION R"("})",
          .omitted = first.omitted,
          .description = first.description};
      started.emplace(file, metadata, protocol::front_end(first.protocol).link_type)
          .keep_on_failure();
    }
    return *started;
  }

  trace::OutputFile file;
  std::optional<trace::Writer> started;
  bool committed = false;
};

int ibscope_trace_create(const char* path, ibscope_trace** trace) {
  if (trace != nullptr) *trace = nullptr;
  return guard({path, trace}, [&] { *trace = std::make_unique<ibscope_trace>(path).release(); });
}

int ibscope_trace_write(ibscope_trace* trace, const ibscope_record* record) {
  return guard({trace, record}, [&] {
    const Record written = c::record_of(*record);
    trace->writer(written).write(written);
  });
}

int ibscope_trace_commit(ibscope_trace* trace) {
  return guard({trace}, [&] {
    trace->writer({});
    trace->committed = true;
    trace->file.commit();
  });
}

void ibscope_trace_close(ibscope_trace* trace) { delete trace; }
