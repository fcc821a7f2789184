#include "output_place.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>

#include "file_kind.hpp"
#include "ibscope/command_files.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"
#include "writers.hpp"

namespace ibscope::trace {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

FileIdentity identity_of(const struct stat& file) { return {file.st_dev, file.st_ino}; }

struct CommandFiles {
  std::mutex mutex;
  bool has_begun = false;
  bool replaces_nothing = false;
  std::map<FileIdentity, std::string> inputs;
  std::set<const OutputPlace*> outputs;
};

// Never destroyed, since a static OutputFile may outlast it.
CommandFiles& command_files() {
  static auto* const files = new CommandFiles;
  return *files;
}

// Also where the last link leads to no file yet.
std::string behind_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; is_symlink(path, error); ++links) {
    if (links == kMostLinks)
      throw IoError(fmt::format("{}: {}", printable(path.string()), std::strerror(ELOOP)));
    path = path.parent_path() / read_symlink(path);
  }
  return path;
}

Descriptor open_to_look(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

bool has_other_writer(const Descriptor& file) {
  return file && is_being_written(file.get()) && !is_held_for_us(file.get());
}

}  // namespace

OutputPlace::OutputPlace(const std::string& name, FileKind kind, OutputFile::Purpose purpose)
    : name_(name), path_(name), kind_(kind), is_edit_(purpose == OutputFile::Purpose::kEdit) {
  if (name.empty()) throw InputError("the output file has no name");
  struct stat found {};
  const bool exists =
      (name == "-" ? fstat(STDOUT_FILENO, &found) : stat(name.c_str(), &found)) == 0;
  if (name != "-" && exists && S_ISBLK(found.st_mode)) refuse("it is a disk, not a file");
  is_stream_ = name == "-" || (exists && !S_ISREG(found.st_mode));
  if (exists && S_ISREG(found.st_mode)) old_file_ = found;
  if (!is_stream_) {
    path_ = behind_links(name);
    std::error_code unknown;
    full_path_ = weakly_canonical(std::filesystem::absolute(path_), unknown);
  }

  CommandFiles& files = command_files();
  const std::scoped_lock lock(files.mutex);
  if (!is_edit_) check_command();
  if (files.replaces_nothing && !is_stream_ && !is_edit_) old_file_.reset();
  if (old_file_ && !is_stream_) check_old_file();
  if (!is_edit_) files.outputs.insert(this);
}

OutputPlace::~OutputPlace() {
  const std::scoped_lock lock(command_files().mutex);
  command_files().outputs.erase(this);
}

void OutputPlace::check_command() const {
  const CommandFiles& files = command_files();
  if (!files.has_begun) return;
  if (old_file_) {
    if (const auto input = files.inputs.find(identity_of(*old_file_)); input != files.inputs.end())
      refuse_input(*old_file_, input->second);
  }
  for (const OutputPlace* const other : files.outputs) {
    if ((!full_path_.empty() && full_path_ == other->full_path_) ||
        (old_file_ && other->old_file_ && !(is_stream_ && other->is_stream_) &&
         identity_of(*old_file_) == identity_of(*other->old_file_))) {
      refuse(fmt::format("writing it would replace {}, another output of this command",
                         printable(other->name_)));
    }
  }
}

void OutputPlace::check_old_file() const {
  const Descriptor file = open_to_look(path_);
  if (has_other_writer(file)) refuse("it is still being written; wait until that has ended");
  // Whoever edits a file has read it, and knows what it holds.
  if (is_edit_) return;
  if (const std::string_view other = other_kind_in(file.get(), path_, kind_); !other.empty()) {
    refuse(fmt::format("it holds {}, and {} would replace it; remove it, or choose another name",
                       other, describe(kind_)));
  }
}

bool OutputPlace::has_changed() const {
  struct stat now {};
  if (!old_file_ || lstat(path_.c_str(), &now) != 0) return true;
  return identity_of(now) != identity_of(*old_file_) || now.st_size != old_file_->st_size ||
         now.st_mtim.tv_sec != old_file_->st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != old_file_->st_mtim.tv_nsec || has_other_writer(open_to_look(path_));
}

void OutputPlace::check_kind_of(const std::string& temporary) const {
  if (!command_files().has_begun || kind_ != FileKind::kTrace) return;
  const Descriptor file = open_to_look(temporary);
  if (file && !other_kind_in(file.get(), path_, kind_).empty())
    throw std::logic_error(fmt::format("{}: the command must name its FileKind", printable(name_)));
}

void OutputPlace::refuse_rival(const std::string& temporary) const {
  if (const Descriptor file = open_to_look(temporary); file && is_being_written(file.get())) {
    refuse(fmt::format("it is still being written, as {}; wait until that has ended",
                       printable(temporary)));
  }
}

void OutputPlace::refuse_input(const struct stat& input, const std::string& name) const {
  if (old_file_ && identity_of(input) == identity_of(*old_file_))
    refuse(fmt::format("writing it would replace {}, an input of this command", printable(name)));
}

void OutputPlace::refuse(const std::string& why) const {
  throw InputError(fmt::format("{}: {}", name_ == "-" ? "stdout" : printable(name_), why));
}

}  // namespace ibscope::trace

namespace ibscope {

void begin_command(bool replaces_nothing) {
  trace::CommandFiles& files = trace::command_files();
  const std::scoped_lock lock(files.mutex);
  files.has_begun = true;
  files.replaces_nothing = replaces_nothing;
  files.inputs.clear();  // A forked process has those of its parent
}

void note_input(int descriptor, const std::string& name) {
  trace::CommandFiles& files = trace::command_files();
  const std::scoped_lock lock(files.mutex);
  struct stat input {};
  if (!files.has_begun || fstat(descriptor, &input) != 0 || !S_ISREG(input.st_mode)) return;
  for (const trace::OutputPlace* const output : files.outputs) output->refuse_input(input, name);
  files.inputs.emplace(trace::identity_of(input), name);
}

}  // namespace ibscope
