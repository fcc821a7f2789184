#include "analysis/storage/storage.hpp"

#include <fmt/core.h>

#include "analysis/storage/scsi.hpp"
#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostTasks = 10'000;
constexpr std::size_t kMostBuffers = 100'000;
constexpr std::size_t kKeptDataBytes = 256;

void keep_start(ScsiCommand& command, Bytes data) {
  data = data.first(std::min(data.size(), kKeptDataBytes));
  if (command.data.empty()) command.data.assign(data.begin(), data.end());
}

}  // namespace

void Storage::handshake(const Row& request, const Packet& answer, Connection& connection) {
  std::vector<std::uint8_t> login;
  request.first.show([&login](const protocol::Subject& req) {
    const Bytes plain = bytes_named("cm.req.private", req);
    const Bytes over_ip = bytes_named("cm.req.ip_cm.private", req);
    login = over_ip.empty() ? std::vector(plain.begin(), plain.end())
                            : srp::login_from_rdma_cm(over_ip);
    return true;
  });
  const bool is_rejected = connection.rej != 0;
  const Bytes unit = bytes_named(is_rejected ? "cm.rej.private" : "cm.rep.private", answer.subject);
  if (login.size() < srp::kShortestUnit || unit.size() < srp::kShortestUnit ||
      login[0] != srp::kLoginRequest ||
      load_big<std::uint32_t>(unit.data()) !=
          std::uint32_t{is_rejected ? srp::kLoginReject : srp::kLoginResponse} << 24 ||
      srp::tag_of(unit) != srp::tag_of(login)) {
    return;
  }
  if (connection.protocol == Protocol::kUnknown) connection.protocol = Protocol::kSrp;
  if (connection.protocol != Protocol::kSrp) return;
  Row asked = row_like(Level::kSrp, request);
  asked.frames = {};
  asked.frames.add(request.first.frame());
  Row answered = context_.open(Level::kSrp, answer);
  answered.src.qp = answered.dst.qp = std::nullopt;
  answered.connection = connection.id;
  answered.latency_ns = answer.time_ns() - std::min(answer.time_ns(), request.first.time_ns());
  list_unit(std::move(asked), login);
  list_unit(std::move(answered), unit);
}

Row Storage::row_like(Level level, const Row& message) {
  Row row;
  row.first = message.first;
  row.frames = message.frames;
  row.src = message.src;
  row.dst = message.dst;
  row.connection = message.connection;
  row.bytes = message.bytes;
  context_.open(level, row);
  return row;
}

void Storage::list_unit(Row row, Bytes unit) {
  if (unit.size() < srp::kShortestUnit) {
    row.operation = "short unit";
    row.leave_incomplete("cut short");
  } else {
    row.operation = srp::name_of(unit);
    row.srp_tag = srp::tag_of(unit);
    row.status = srp::status_of(unit);
    if (context_.options.describe && context_.wants(Level::kSrp))
      row.detail = trim(fmt::format("tag {:#x} {}", srp::tag_of(unit), srp::detail_of(unit)));
  }
  context_.close(std::move(row));
}

void Storage::add(Row& row, Bytes data, const Message& message) {
  if (message.operation != Operation::kSend) return transfer(row, data, message);
  Row listed = row_like(Level::kSrp, row);
  if (data.size() >= srp::kShortestUnit) {
    row.decoded = srp::name_of(data);
    if (data[0] == srp::kCommand || data[0] == srp::kTaskManagement)
      open_task(row, data, *message.flow);
    if (data[0] == srp::kResponse) respond(row, data, listed);
  }
  list_unit(std::move(listed), data);
}

void Storage::open_task(const Row& message, Bytes unit, const Flow& flow) {
  const TaskKey key{message.connection.value_or(0), srp::tag_of(unit)};
  if (const auto older = by_key_.find(key); older != by_key_.end()) close(*older->second);
  while (by_age_.size() == kMostTasks || listed_buffers_ >= kMostBuffers) {
    context_.notice(
        fmt::format("more than {} SCSI commands or {} buffers were in use at once: the oldest are "
                    "shown as incomplete",
                    kMostTasks, kMostBuffers));
    by_age_.front().is_judged = false;
    close(by_age_.front());
  }
  Task& task =
      by_age_.emplace_back(Task{key, row_like(Level::kScsi, message), unit[0] == srp::kCommand});
  by_key_[key] = std::prev(by_age_.end());
  task.wait.ask(context_);
  task.is_judged = !flow.is_open();
  Row& row = task.row;
  row.srp_tag = key.second;
  row.leave_incomplete("unanswered");
  if (!task.is_command) {
    row.operation = "TASK MANAGEMENT";
    row.detail = srp::detail_of(unit);
    row.bytes.reset();
    return;
  }
  const srp::Command command = srp::Command::of(unit);
  row.operation = scsi::command_name(command.cdb);
  row.scsi = std::make_shared<ScsiCommand>(ScsiCommand{command.lun});
  scsi::take_cdb(*row.scsi, command.cdb);
  keep_start(*row.scsi, command.immediate);
  row.bytes = command.is_immediate ? command.out_bytes : 0;
  task.bytes_due = command.out_bytes + command.in_bytes;
  add_buffers(task, command.buffers);
}

void Storage::add_buffers(Task& task, const std::vector<srp::Buffer>& buffers) {
  for (const srp::Buffer& buffer : buffers) {
    if (listed_buffers_ >= 2 * kMostBuffers) return;
    buffers_[task.buffers.emplace_back(task.key.first, buffer.key, buffer.address)] = {&task,
                                                                                       buffer};
    ++listed_buffers_;
  }
}

// The target's RDMA names no tag: it belongs to the command whose memory it touches.
void Storage::transfer(const Row& row, Bytes data, const Message& message) {
  auto found = buffers_.upper_bound({row.connection.value_or(0), message.key, message.address});
  if (found == buffers_.begin()) return;
  const auto [task, buffer] = (--found)->second;
  if (task->key.first != row.connection || buffer.key != message.key ||
      message.address - buffer.address >= buffer.bytes)
    return;
  task->row.frames.add(row.frames);
  if (buffer.is_table) return add_buffers(*task, srp::buffers_in(data));
  task->row.bytes = task->row.bytes.value_or(0) + message.bytes;
  if (message.address == buffer.address) keep_start(*task->row.scsi, data);
}

void Storage::respond(const Row& message, Bytes unit, Row& listed) {
  const auto found = by_key_.find({message.connection.value_or(0), srp::tag_of(unit)});
  if (found == by_key_.end()) {
    Row row = row_like(Level::kScsi, message);
    row.operation = "response";
    row.srp_tag = srp::tag_of(unit);
    row.detail = srp::status_of(unit);
    row.bytes.reset();
    row.leave_incomplete("request not seen");
    return context_.close(std::move(row));
  }
  Task& task = *found->second;
  Row& row = task.row;
  row.frames.add(message.frames);
  row.answered_at(message.first.time_ns());
  listed.latency_ns = row.latency_ns;
  patience_.note(row.latency_ns.value_or(0));
  row.status = srp::status_of(unit);
  row.complete = true;
  if (task.is_command) {
    const srp::Response response = srp::Response::of(unit);
    scsi::take_status(*row.scsi, response.status, response.sense);
    row.scsi->residual = response.residual;
    if (row.status == Row::kOk && row.bytes.value_or(0) + response.residual < task.bytes_due)
      row.leave_incomplete("data missing");
  }
  close(task);
}

void Storage::close(Task& task) {
  Row& row = task.row;
  context_.count(Rule::kUnanswered);
  if (!row.latency_ns && task.is_judged &&
      context_.is_overdue(task.wait, row.first.dir(), patience_))
    context_.find(Rule::kUnanswered, row,
                  fmt::format("{} with tag {:#x} got no SRP_RSP", row.operation, task.key.second));
  if (task.is_command && context_.options.describe) row.detail = scsi::detail_of(*row.scsi);
  context_.close(std::move(row));
  for (const BufferKey& key : task.buffers) {
    if (const auto found = buffers_.find(key);
        found != buffers_.end() && found->second.task == &task)
      buffers_.erase(found);
  }
  listed_buffers_ -= task.buffers.size();
  by_age_.erase(by_key_.extract(task.key).mapped());
}

void Storage::finish() {
  while (!by_age_.empty()) close(by_age_.front());
}

}  // namespace ibscope::analysis
