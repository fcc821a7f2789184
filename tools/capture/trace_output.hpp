#pragma once

#include <sys/stat.h>

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "analysis/json.hpp"
#include "capture/rig.hpp"
#include "ibscope/trace/writer.hpp"

namespace ibscope::capture {

// Where a recording's records go: one file, or with --rotate or --rearm one part after the other.
class TraceOutput {
 public:
  // Throws InputError if the names are taken.
  TraceOutput(const RecordOptions& options, Rig& rig);

  void write(const Record& record) { has_parts_ ? write_to_part(record) : writer_->write(record); }

  // These do nothing to a window's part that is finished already.
  void pass_on_to_reader();
  void declare(Omitted bits);
  // `summary` is of the whole run. The last part has it as `run`.
  void write_end(const std::string& model_report, const analysis::Json& summary);
  // As those of an OutputFile. Both give the last file's name.
  std::string commit();
  std::string salvage();

  // All that is kept, given where the last file has ended up.
  [[nodiscard]] std::string kept_text(const std::string& last) const;

 private:
  struct FinishedPart {
    std::string path;
    struct stat status;
  };

  void open_file();
  void write_to_part(const Record& record);
  [[nodiscard]] bool is_due(const Record& record) const;
  void finish_part();
  void start_part(std::uint64_t time_ns);
  void remove_old_parts();

  std::string output_;
  Rotation rotation_;
  bool has_windows_;
  bool has_parts_;
  Rig& rig_;
  std::string path_;
  std::unique_ptr<trace::OutputFile> file_;
  std::unique_ptr<trace::Writer> writer_;  // Null between two windows

  std::uint64_t run_;  // Tells these parts from those of another run
  std::uint64_t part_ = 1;
  std::uint64_t first_kept_part_ = 1;
  bool can_cut_ = false;
  std::optional<std::uint64_t> part_start_ns_;
  std::array<std::optional<Record>, kMostCards * hw::kDirections> link_states_;
  std::deque<FinishedPart> finished_;  // Only if their number is limited
};

}  // namespace ibscope::capture
