#include "capture/trace_output.hpp"

#include <unistd.h>

#include <filesystem>
#include <random>
#include <tuple>

#include "ibscope/trace/parts.hpp"

namespace ibscope::capture {
namespace {

// Another run's files would be read as parts of this one, or in place of it.
void require_free_names(const std::string& output, std::string_view option) {
  if (trace::names_stdout(output)) throw BadOption(option, "it needs a file's name for -o");
  const auto parts = trace::find_parts(output);
  std::error_code unknown;
  if (parts.empty() && !std::filesystem::exists(output, unknown)) return;
  throw InputError(
      fmt::format("{}: it exists, and --{} replaces nothing; move it, or choose another name",
                  printable(parts.empty() ? output : parts.begin()->second), option));
}

std::uint64_t random_number() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

auto version_of(const struct stat& file) {
  return std::tuple(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                    file.st_mtim.tv_nsec);
}

}  // namespace

TraceOutput::TraceOutput(const RecordOptions& options, Rig& rig)
    : output_(options.output),
      rotation_(options.rotation),
      has_windows_(options.rearms),
      has_parts_(has_windows_ || rotation_.is_on()),
      rig_(rig),
      run_(random_number()) {
  if (has_windows_ && rotation_.is_on())
    throw BadOption("rotate", "with --rearm, each window has a file already");
  if (has_parts_) {
    require_free_names(output_, has_windows_ ? "rearm" : "rotate");
  } else if (rotation_.most_files != 0) {
    throw BadOption("files", "it is for --rotate or --rearm");
  }
  open_file();
}

void TraceOutput::open_file() {
  path_ = has_parts_ ? trace::part_name(output_, part_) : output_;
  file_ = std::make_unique<trace::OutputFile>(path_);
  writer_ = std::make_unique<trace::Writer>(*file_, rig_.head(), rig_.device().info().link_type());
  if (has_parts_) writer_->write_place({run_, part_});
  writer_->keep_on_failure();
  file_->pass_on_to_reader();
}

void TraceOutput::write_to_part(const Record& record) {
  if (!part_start_ns_) part_start_ns_ = record.time_ns;
  if (can_cut_ && is_due(record)) finish_part();
  if (!writer_) start_part(record.time_ns);
  writer_->write(record);
  // A gap stays with the packet after it, which tells other programs of the loss.
  can_cut_ = rotation_.is_on() && (record.is_packet() || (can_cut_ && !record.is_break()));
  if (record.kind == Kind::kLinkState)
    link_states_.at(record.card * hw::kDirections + record.dir) = record;
  // The next trigger may be hours away.
  if (has_windows_ && record.kind == Kind::kEnd) finish_part();
}

bool TraceOutput::is_due(const Record& record) const {
  return rotation_.bytes != 0 ? file_->size() >= rotation_.bytes
                              : record.time_ns >= part_start_ns_.value_or(0) + rotation_.time_ns;
}

void TraceOutput::finish_part() {
  writer_->declare(rig_.omitted_by_sources());
  writer_->write_summary(analysis::dump(rig_.part_summary()));
  writer_.reset();
  file_->commit();
  can_cut_ = false;
  if (FinishedPart part{path_}; rotation_.most_files != 0) {
    lstat(path_.c_str(), &part.status);
    finished_.push_back(part);
  }
}

// The link may have changed between two windows, so only a rotation knows its state.
void TraceOutput::start_part(std::uint64_t time_ns) {
  ++part_;
  if (rotation_.time_ns != 0)
    part_start_ns_ = time_ns - (time_ns - part_start_ns_.value_or(0)) % rotation_.time_ns;
  remove_old_parts();
  open_file();
  for (std::optional<Record> state : link_states_) {
    if (!state || has_windows_) continue;
    state->time_ns = time_ns;
    state->trigger = false;
    writer_->restate(*state);
  }
}

// A part that someone has changed or replaced meanwhile is theirs.
void TraceOutput::remove_old_parts() {
  for (; rotation_.most_files != 0 && finished_.size() >= rotation_.most_files;
       finished_.pop_front()) {
    const FinishedPart& oldest = finished_.front();
    struct stat now {};
    if (lstat(oldest.path.c_str(), &now) == 0 && version_of(now) == version_of(oldest.status))
      unlink(oldest.path.c_str());
    ++first_kept_part_;
  }
}

void TraceOutput::pass_on_to_reader() {
  if (writer_) file_->pass_on_to_reader();
}

void TraceOutput::declare(Omitted bits) {
  if (writer_) writer_->declare(bits);
}

void TraceOutput::write_end(const std::string& model_report, const analysis::Json& summary) {
  if (!writer_) return;
  if (!model_report.empty()) writer_->write_model(model_report);
  analysis::Json own = has_parts_ ? rig_.part_summary() : summary;
  if (has_parts_) own["run"] = summary;
  writer_->write_summary(analysis::dump(own));
}

std::string TraceOutput::commit() {
  if (writer_) file_->commit();
  return path_;
}

std::string TraceOutput::salvage() { return writer_ ? file_->salvage() : path_; }

std::string TraceOutput::kept_text(const std::string& last) const {
  return first_kept_part_ == part_ ? last
                                   : trace::part_name(output_, first_kept_part_) + " to " + last;
}

}  // namespace ibscope::capture
