#pragma once

#include <list>
#include <map>
#include <tuple>

#include "analysis/context.hpp"
#include "analysis/storage/srp_units.hpp"
#include "analysis/transport/flow.hpp"

namespace ibscope::analysis {

// Makes the levels srp and scsi from the messages of SRP connections.
class Storage {
 public:
  explicit Storage(Context& context) : context_(context) {}

  // Sets the connection's protocol if the CM's messages hold a login.
  void handshake(const Row& request, const Packet& answer, Connection& connection);
  // A message whose data has passed. `data` is the start of that.
  void add(Row& row, Bytes data, const Message& message);
  void finish();

 private:
  using TaskKey = std::pair<std::uint64_t, std::uint64_t>;  // Connection, tag
  using BufferKey =
      std::tuple<std::uint64_t, std::uint32_t, std::uint64_t>;  // Connection, key, address

  // A command or a task management function that has no response yet.
  struct Task {
    TaskKey key;
    Row row;
    bool is_command = false;
    std::uint64_t bytes_due = 0;
    Wait wait;
    bool is_judged = true;  // Not if its answer could pass unseen
    std::vector<BufferKey> buffers;
  };
  struct Target {
    Task* task;
    srp::Buffer buffer;
  };

  Row row_like(Level level, const Row& message);
  void list_unit(Row row, Bytes unit);
  void open_task(const Row& message, Bytes unit, const Flow& flow);
  void add_buffers(Task& task, const std::vector<srp::Buffer>& buffers);
  void transfer(const Row& row, Bytes data, const Message& message);
  void respond(const Row& message, Bytes unit, Row& listed);
  void close(Task& task);

  Context& context_;
  std::list<Task> by_age_;
  std::map<TaskKey, std::list<Task>::iterator> by_key_;
  std::map<BufferKey, Target> buffers_;
  std::size_t listed_buffers_ = 0;
  Patience patience_;
};

}  // namespace ibscope::analysis
