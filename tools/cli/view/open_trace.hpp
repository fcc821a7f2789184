#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <list>
#include <memory>
#include <mutex>

#include "analysis/index/index.hpp"
#include "analysis/index/overview.hpp"
#include "ibscope/trace/annotate.hpp"
#include "view/folder.hpp"
#include "view/request.hpp"

namespace ibscope::cli {

// The few things that were last asked for, by name. For any number of threads.
template <typename Thing>
class Recent {
 public:
  explicit Recent(std::size_t most) : most_(most) {}

  template <typename Make>
  std::shared_ptr<Thing> get(const std::string& name, Make make) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(things_, name, &Named::first);
    if (found == things_.end()) {
      things_.emplace_front(name, make());
    } else {
      things_.splice(things_.begin(), things_, found);
    }
    if (things_.size() > most_) things_.pop_back();
    return things_.front().second;
  }

  template <typename Predicate>
  void forget(Predicate is_stale) {
    const std::scoped_lock lock(mutex_);
    things_.remove_if([&is_stale](const Named& named) { return is_stale(named.first); });
  }

 private:
  using Named = std::pair<std::string, std::shared_ptr<Thing>>;

  std::size_t most_;
  std::mutex mutex_;
  std::list<Named> things_;
};

// A trace that the page has open, with its indexes. Changes go to the file, and are laid over
// the snapshot, so that nothing need be indexed again.
class OpenTrace {
 public:
  OpenTrace(std::filesystem::path path, const std::string& name);

  // Whether another program has changed the file.
  [[nodiscard]] bool is_stale() const;
  [[nodiscard]] Json facts() const;
  [[nodiscard]] const protocol::Description* description() const {
    return snapshot_.metadata().description;
  }
  // It differs from that of the same name's earlier files, but for our own changes.
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] const analysis::Overview& overview() const { return overview_; }
  // Of the link that the parameter "card" chooses.
  std::shared_ptr<const analysis::Overview> overview_of_link(const Request& request);
  // As the parameters "level", "filter", "hide" and "only" choose it; with `wanted`, only what
  // matches that too.
  std::shared_ptr<analysis::Index> index(const Request& request, const std::string& wanted = {});
  // "status", and "result" once it is done.
  Json report(const Request& request);
  // The same for the fabric, compared with a plan from the folder if the request names one.
  Json fabric_report(const Request& request, const Folder& folder);
  // The same for what the trigger in "text" does on the trace.
  Json explain(const Request& request);
  [[nodiscard]] std::optional<std::string> changed_marker(std::uint64_t frame) const;

  // Those of a frame, or for 0 of the file, as the file has them now.
  [[nodiscard]] Json comments(std::uint64_t frame) const;
  // Changes one of them. `old` is the text that the page showed; no other is replaced.
  void set_comment(std::uint64_t frame, std::uint64_t time_ns, const std::string& old,
                   const std::string& text);
  void assign(const std::string& text);

 private:
  struct Stamp {
    static Stamp of(const std::filesystem::path& path);
    [[nodiscard]] std::string text() const;
    bool operator==(const Stamp&) const = default;

    ino_t inode = 0;
    std::uintmax_t bytes = 0;
    std::filesystem::file_time_type time;
  };
  struct Marker {
    std::uint64_t time_ns = 0;
    std::string text;
  };
  struct Job;
  using Work = std::function<Json(trace::Reader&, const analysis::Options&, analysis::Outcome&)>;

  [[nodiscard]] std::uint64_t card_in(const Request& request) const;
  // Those that `report errors` lists for a "layer/kind". It waits for that report.
  std::vector<std::uint64_t> frames_with_error(const Request& request);
  Json progress_of(Recent<Job>& jobs, const std::string& name, const Work& work);
  void save(const trace::Annotations& changes, const std::function<void()>& then);

  std::filesystem::path path_;
  std::mutex saving_;
  mutable std::mutex mutex_;
  std::optional<Stamp> stamp_;  // Nothing while we write the file
  std::string version_;
  ino_t snapshot_inode_;
  analysis::Snapshot snapshot_;
  std::string comment_;
  analysis::Assignments assignments_;
  std::map<std::uint64_t, Marker> markers_;
  analysis::Overview overview_;
  Recent<analysis::Index> indexes_{5};
  Recent<analysis::Overview> links_{2};
  Recent<Job> jobs_{7};
  Recent<Job> trials_{2};  // Few, so that each key typed into a trigger ends an older one
};

}  // namespace ibscope::cli
