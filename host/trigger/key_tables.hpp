#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "placement.hpp"

namespace ibscope::trigger {

// Gives out the accesses and tests of the key tables. Call declare() for every branch first, since
// a key that a branch only reads shares an access with one that another branch changes.
class KeyTables {
 public:
  struct EntryTest {
    bool operator==(const EntryTest&) const = default;

    const Entry* entry = nullptr;
    DifferenceTest test;
    std::optional<std::uint8_t> extractor;
    bool if_missing = false;
  };

  // What a branch does to the tables.
  struct BranchUse {
    hw::TableActions actions;
    hw::SequencerBranchAccesses accesses;
  };

  KeyTables(const Program& program, const Placements& placements, Extractors& extractors)
      : program_(program), placements_(placements), extractors_(extractors) {}

  void declare(const Branch& branch);
  // Gives the test's bit.
  std::uint32_t add_test(std::uint32_t table, const EntryTest& test);
  // The branch is taken on this event, if it passes these tests.
  BranchUse use(const Branch& branch, std::uint8_t event, std::uint32_t tests);
  hw::TableActions use(const Timeout& timeout);

  [[nodiscard]] std::size_t most_accesses() const;
  [[nodiscard]] std::size_t most_tests() const;
  void write(Image& image) const;

 private:
  struct Access {
    const Entry* entry = nullptr;
    hw::SequencerAccessKey key;
    std::vector<hw::SequencerAccessChange> changes;
  };

  struct Table {
    // One bit for each access that has this entry's key.
    [[nodiscard]] std::uint8_t with_key(const Entry* entry) const;

    std::vector<Access> accesses;
    std::vector<EntryTest> tests;
    std::optional<hw::SequencerTableUse> timeout_change;
  };

  // Whether a change comes down to wiping the table, as a counter without a key is cleared.
  [[nodiscard]] bool only_wipes(const Change& change) const;
  [[nodiscard]] bool restarts(const Actions& actions) const;
  hw::SequencerAccessChange change_of(const Change& change, std::size_t word);
  Access& add_access(std::uint32_t table, const Entry& entry);
  // Gives the number of the access that makes the change, and which of its changes that is.
  std::pair<std::size_t, std::size_t> access(std::uint32_t table, const Entry& entry,
                                             const hw::SequencerAccessChange& change);
  // Gives with_key(), shifted to the table's place among all accesses.
  std::uint16_t read(std::uint32_t table, const Entry& entry, std::uint8_t event);

  const Program& program_;
  const Placements& placements_;
  Extractors& extractors_;
  std::array<Table, hw::kKeyTables> tables_;
  std::uint16_t deferring_events_ = 0;
};

}  // namespace ibscope::trigger
