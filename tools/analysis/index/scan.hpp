#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "analysis/analysis.hpp"
#include "analysis/json.hpp"
#include "ibscope/descriptor.hpp"

// What lets a viewer go anywhere in a large trace. Each index can be asked while it is being made.
namespace ibscope::analysis {

// A trace that stays as it was when opened, even if another file takes its name.
class Snapshot {
 public:
  // Unpacks a gzipped one into a temporary file. Throws InputError.
  Snapshot(const std::string& path, std::string name);

  [[nodiscard]] trace::InputFile open() const;
  [[nodiscard]] bool was_packed() const { return was_packed_; }
  // Of the first frame.
  [[nodiscard]] std::uint64_t origin_ns() const { return origin_ns_; }
  // As far as it comes before the first frame.
  [[nodiscard]] const trace::Metadata& metadata() const { return metadata_; }

 private:
  std::string name_;
  Descriptor file_;
  bool was_packed_ = false;
  std::uint64_t origin_ns_ = 0;
  trace::Metadata metadata_;
};

// One pass over a trace, in a thread of its own. Declare it after all that the pass uses.
class Scan {
 public:
  // The pass must end when `goes_on` gives false.
  using Pass = std::function<Outcome(trace::Reader& reader, const std::function<bool()>& goes_on)>;

  Scan(const Snapshot& snapshot, Pass pass);

  [[nodiscard]] bool is_done() const { return is_done_; }
  // "done", "share", "error" and "notices".
  [[nodiscard]] Json status() const;

 private:
  Outcome outcome_;
  std::atomic<double> share_ = 0;
  std::atomic<bool> is_done_ = false;
  std::jthread thread_;
};

// Bytes in a temporary file, which the system may page out. They take only as much address space as
// they need, so append() may move them.
class Spill {
 public:
  Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill();

  // Throws IoError if the disk is full.
  std::uint8_t* append(std::size_t bytes);
  [[nodiscard]] std::uint8_t* data() const { return start_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Descriptor file_;
  std::uint8_t* start_ = nullptr;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
};

}  // namespace ibscope::analysis
