#include "flash/nor_flash.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::sim {
namespace {

constexpr auto kErased = [] {
  std::array<std::uint8_t, FLASH_SECTOR_BYTES> sector{};
  sector.fill(0xFF);
  return sector;
}();

std::uint32_t sector_of(std::uint32_t address) {
  return address % FLASH_BYTES / FLASH_SECTOR_BYTES;
}

std::string failure(const std::string& path) {
  const int cause = errno;
  return fmt::format("{}: {}", printable(path), std::strerror(cause));
}

// Puts back those bits of `now` that the operation did not get to.
void tear(std::span<std::uint8_t> now, Bytes before, const PowerCut& cut) {
  std::vector<std::size_t> changed;
  for (std::size_t at = 0; at < now.size(); ++at) {
    if (now[at] != before[at]) changed.push_back(at);
  }
  if (changed.empty() || cut.tear == Tear::kAll) return;
  Random random(cut.seed);
  const std::size_t place = random.pick(changed);
  for (const std::size_t at : changed) {
    const unsigned flipped = now[at] ^ before[at];
    const bool missed =
        cut.tear == Tear::kNothing || (cut.tear == Tear::kFirstBytes && at >= place);
    if (missed) now[at] = before[at];
    if (cut.tear == Tear::kSomeBits) now[at] ^= static_cast<std::uint8_t>(flipped & random.bits());
    if (cut.tear == Tear::kAllButABit && at == place)
      now[at] ^= static_cast<std::uint8_t>(flipped & -flipped);
  }
}

}  // namespace

NorFlash NorFlash::open(const std::string& path) {
  NorFlash chip;
  chip.path_ = path;
  chip.file_ = std::make_shared<Descriptor>(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  const int file = chip.file_->get();
  struct stat facts {};
  if (file < 0 || fstat(file, &facts) != 0) throw InputError(failure(path));
  if (!S_ISREG(facts.st_mode) || facts.st_size != FLASH_BYTES) {
    throw InputError(fmt::format("{}: this is no flash file: one has {} bytes, and it has {}",
                                 printable(path), FLASH_BYTES, facts.st_size));
  }
  if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw IoError(printable(path) + ": another simulated board is using it");
  for (std::uint32_t address = 0; address < FLASH_BYTES; address += FLASH_SECTOR_BYTES) {
    Sector sector{};
    if (pread(file, sector.data(), sector.size(), address) != std::ssize(sector))
      throw IoError(failure(path));
    if (sector != kErased) chip.sectors_[sector_of(address)] = sector;
  }
  return chip;
}

void NorFlash::save(const std::string& path) const {
  trace::OutputFile file(path, trace::FileKind::kFlash);
  for (std::uint32_t address = 0; address < FLASH_BYTES; address += FLASH_SECTOR_BYTES)
    std::ranges::copy(sector_at(address), file.append(FLASH_SECTOR_BYTES).begin());
  file.commit();
}

std::uint8_t NorFlash::read(std::uint32_t address) const {
  return sector_at(address)[address % FLASH_SECTOR_BYTES];
}

void NorFlash::read(std::uint32_t address, std::span<std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    const std::uint32_t within = address % FLASH_SECTOR_BYTES;
    const std::size_t count = std::min<std::size_t>(bytes.size(), FLASH_SECTOR_BYTES - within);
    std::copy_n(&sector_at(address)[within], count, bytes.begin());
    address += FLASH_SECTOR_BYTES - within;
    bytes = bytes.subspan(count);
  }
}

const NorFlash::Sector& NorFlash::sector_at(std::uint32_t address) const {
  const auto found = sectors_.find(sector_of(address));
  return found != sectors_.end() ? found->second : kErased;
}

void NorFlash::erase_sector(std::uint32_t address) { change(address, kErased); }

void NorFlash::program_page(std::uint32_t address, Bytes bytes) {
  Sector wanted = sector_at(address);
  const std::uint32_t page = address % FLASH_SECTOR_BYTES / FLASH_PAGE_BYTES * FLASH_PAGE_BYTES;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    wanted[page + (address + i) % FLASH_PAGE_BYTES] &= bytes[i];
  change(address, wanted);
}

void NorFlash::change(std::uint32_t address, const Sector& wanted) {
  if (!has_power_) return;
  ++operations_;
  Sector result = wanted;
  if (cut_ && cut_->after_operations-- == 0) {
    tear(result, sector_at(address), *cut_);
    has_power_ = false;
  }
  sectors_[sector_of(address)] = result;
  const off_t offset = off_t{sector_of(address)} * FLASH_SECTOR_BYTES;
  if (file_ && pwrite(file_->get(), result.data(), result.size(), offset) != std::ssize(result))
    throw IoError(failure(path_));
}

void NorFlash::restore_power() {
  has_power_ = true;
  cut_.reset();
}

flash NorFlash::as_driver() {
  return {this,
          [](void* self, std::uint32_t address, void* bytes, std::uint32_t count) {
            static_cast<NorFlash*>(self)->read(address, {static_cast<std::uint8_t*>(bytes), count});
          },
          [](void* self, std::uint32_t address) {
            static_cast<NorFlash*>(self)->erase_sector(address);
          },
          [](void* self, std::uint32_t address, const void* bytes, std::uint32_t count) {
            static_cast<NorFlash*>(self)->program_page(
                address, {static_cast<const std::uint8_t*>(bytes), count});
          }};
}

}  // namespace ibscope::sim
