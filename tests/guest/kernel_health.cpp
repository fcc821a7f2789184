#include "guest/kernel_health.hpp"

#include <fcntl.h>
#include <sys/syslog.h>

#include <sstream>

#include "guest/card.hpp"
#include "ibscope/descriptor.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

// Thread stacks, the stack depot and page lists that are being batched move the count this much.
// The tests use far larger rings, and far more rounds.
constexpr std::int64_t kNoisePages = 64;

struct Expectations {
  std::vector<std::string> required;
  std::vector<std::string> allowed;
  bool refused_transfers = false;
  std::int64_t kept_pages = 0;
} expected;

// Pages that are free, or that the kernel can account for. A leak lowers it.
std::int64_t explained_pages() {
  write_text("/proc/sys/vm/stat_refresh", "1");
  const std::vector<std::string> kinds{
      "nr_free_pages",       "nr_inactive_anon",
      "nr_active_anon",      "nr_inactive_file",
      "nr_active_file",      "nr_unevictable",
      "nr_slab_reclaimable", "nr_slab_unreclaimable",
      "nr_page_table_pages", "count:"};  // Free pages that a CPU holds
  std::istringstream words(contents_of("/proc/zoneinfo"));
  std::int64_t pages = 0;
  for (std::string word; words >> word;) {
    if (std::int64_t number = 0; std::ranges::count(kinds, word) != 0 && words >> number)
      pages += number;
  }
  return pages;
}

class HealthCheck final : public ::testing::EmptyTestEventListener {
 public:
  HealthCheck() { lseek(log_.get(), 0, SEEK_END); }

 private:
  void OnTestStart(const ::testing::TestInfo& /*test*/) override {
    expected = {};
    pages_ = explained_pages();
    objects_ = slab_objects_from("ibscope_ioctl", false);
  }

  void OnTestEnd(const ::testing::TestInfo& /*test*/) override {
    check_log();
    auto counts = bus_counts();
    EXPECT_EQ(counts["stray"], 0U);
    if (!expected.refused_transfers) {
      EXPECT_EQ(counts["refused"], 0U);
    }
    EXPECT_FALSE(is_bus_master());
    std::int64_t missing = 0;
    EXPECT_TRUE(eventually([&] {
      missing = pages_ - explained_pages();
      return missing < expected.kept_pages + kNoisePages;
    })) << missing
        << " pages have leaked";
    if (expected.kept_pages != 0) {
      EXPECT_GT(missing, expected.kept_pages - kNoisePages);
    } else {
      EXPECT_LE(slab_objects_from("ibscope_ioctl", false), objects_);
    }
  }

  void check_log() const {
    std::array<char, 8192> entry{};
    for (ssize_t size = 0; (size = read(log_.get(), entry.data(), entry.size())) > 0;) {
      const std::string line(entry.data(), size);
      const auto in_line = [&line](const std::string& text) {
        return line.find(text) != std::string::npos;
      };
      std::erase_if(expected.required, in_line);
      // An emulated CPU that the host has kept waiting gets such notes.
      const bool about_time = in_line("hrtimer: interrupt took") || in_line("clocksource");
      EXPECT_TRUE(LOG_PRI(std::stoi(line)) > LOG_WARNING || about_time ||
                  std::ranges::any_of(expected.allowed, in_line))
          << "the kernel logged " << line;
    }
    EXPECT_THAT(expected.required, ::testing::IsEmpty()) << "the kernel did not log these";
  }

  Descriptor log_{open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  std::int64_t pages_ = 0;
  std::uint64_t objects_ = 0;
};

}  // namespace

void allow_in_kernel_log(const std::string& text) { expected.allowed.push_back(text); }
void allow_refused_transfers() { expected.refused_transfers = true; }
void expect_kept_pages(std::int64_t pages) { expected.kept_pages = pages; }

void expect_in_kernel_log(const std::string& text) {
  allow_in_kernel_log(text);
  expected.required.push_back(text);
}

// Each entry is a count and its call site, then the stack on indented lines.
std::uint64_t slab_objects_from(const std::string& function, bool directly) {
  std::uint64_t objects = 0;
  std::error_code no_tracking;
  for (const auto& cache :
       std::filesystem::directory_iterator("/sys/kernel/debug/slab", no_tracking)) {
    if (!cache.path().filename().string().starts_with("kmalloc")) continue;
    std::ifstream traces(cache.path() / "alloc_traces");
    std::uint64_t count = 0;
    for (std::string line; std::getline(traces, line);) {
      const bool is_site = line.find("age=") != std::string::npos;
      if (is_site) count = std::stoull(line);
      if ((is_site || !directly) && line.find(function + "+") != std::string::npos)
        objects += std::exchange(count, 0);
    }
  }
  return objects;
}

}  // namespace ibscope::testing

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  if (!std::filesystem::exists("/run/ibscope/ports/control")) {
    std::fputs("These tests unload drivers and break cards; run them in tools/vm.\n", stderr);
    return 2;
  }
  ::testing::UnitTest::GetInstance()->listeners().Append(new ibscope::testing::HealthCheck);
  return RUN_ALL_TESTS();
}
