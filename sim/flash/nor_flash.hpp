#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ibscope/bytes.hpp"
#include "ibscope/descriptor.hpp"
#include "random.hpp"
#include "update/update.h"

namespace ibscope::sim {

// How far the operation gets during which the power fails.
enum class Tear : std::uint8_t {
  kNothing,
  kFirstBytes,  // Up to a random place
  kSomeBits,    // Anywhere in its range
  kAllButABit,
  kAll
};
inline constexpr std::array kTears{Tear::kNothing, Tear::kFirstBytes, Tear::kSomeBits,
                                   Tear::kAllButABit, Tear::kAll};

struct PowerCut {
  std::uint64_t after_operations = 0;  // Erases and page writes that still complete
  Tear tear = Tear::kSomeBits;
  std::uint64_t seed = 1;
};

// The cells of a NOR flash: erasing sets a sector's bits, and programming can only clear bits.
class NorFlash {
 public:
  NorFlash() = default;
  // Every change goes to the file at once. It throws if another program has the file.
  static NorFlash open(const std::string& path);
  void save(const std::string& path) const;
  // Later changes stay in memory.
  void close_file() { file_.reset(); }

  [[nodiscard]] std::uint8_t read(std::uint32_t address) const;
  void read(std::uint32_t address, std::span<std::uint8_t> bytes) const;
  void erase_sector(std::uint32_t address);
  // As in a real chip, it wraps within the page.
  void program_page(std::uint32_t address, Bytes bytes);

  // After the cut, nothing changes until power is restored.
  void plan(const PowerCut& cut) { cut_ = cut; }
  [[nodiscard]] bool has_power() const { return has_power_; }
  void restore_power();
  [[nodiscard]] std::uint64_t operations() const { return operations_; }

  // For the firmware's update library, run natively.
  flash as_driver();

 private:
  using Sector = std::array<std::uint8_t, FLASH_SECTOR_BYTES>;

  [[nodiscard]] const Sector& sector_at(std::uint32_t address) const;
  void change(std::uint32_t address, const Sector& wanted);

  std::map<std::uint32_t, Sector> sectors_;  // By number; those that are absent are erased
  std::string path_;
  std::shared_ptr<Descriptor> file_;
  std::optional<PowerCut> cut_;
  bool has_power_ = true;
  std::uint64_t operations_ = 0;
};

}  // namespace ibscope::sim
