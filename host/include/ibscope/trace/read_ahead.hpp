#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "ibscope/prefetch.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// Runs a reader in a thread of its own, some thousands of entries ahead of the caller. It hands
// them over in batches, with the file's buffers that their bytes lie in.
//
// While this exists, the caller must leave the reader alone, but for its card(), its file's name()
// and share_buffered(). At the first entry of each card the thread waits, so the caller may then
// look at the metadata too.
class ReadAhead {
 public:
  // Whether there is a second core, and enough to read. Never for a pipe: a batch would hold
  // entries back while the input waits.
  static bool pays_for(const InputFile& file);

  // Throws std::system_error if there is no thread to be had.
  explicit ReadAhead(Reader& reader);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // Null at the end. It lasts until the next call. Throws what the reader threw at this place.
  const Entry* next();

 private:
  static constexpr std::size_t kBatches = 16;
  static constexpr std::size_t kItemsInABatch = 1024;

  // An entry in half the room, since each byte must go from one core's cache to the other's.
  struct alignas(kCacheLine) Item {
    Record record;
    std::uint64_t frame = 0;
    std::uint32_t link_type = 0;
    std::uint32_t flags = 0;
    std::uint32_t crc_bytes = 0;
    std::uint8_t erf_type = 0;
    bool is_whole = false;  // The entry has comments, and is the next of its batch's `whole`
  };

  struct Batch {
    std::vector<Item> items;
    std::size_t size = 0;
    std::vector<std::uint8_t> buffer;  // The file's, with bytes of this batch and of earlier ones
    std::deque<Entry> whole;
    std::deque<std::vector<std::uint16_t>> codes;
    bool is_last = false;
    std::exception_ptr error;  // What came after the items
  };

  bool take_batch();
  void run();
  // Gives whether the reader must stand still until the caller is past this batch.
  bool fill(Batch& batch);
  void pack_pending(Batch& batch);

  // The caller's.
  Batch* batch_ = nullptr;
  const Item* next_ = nullptr;
  const Item* end_ = nullptr;
  std::size_t next_whole_ = 0;
  Entry entry_;

  // The thread's.
  alignas(kCacheLine) Reader& reader_;
  std::uint32_t cards_seen_ = 0;
  // An entry is packed only after the next is read: sooner, that would wait for its own stores.
  std::array<Entry, 2> entries_;
  const Entry* pending_ = nullptr;
  bool is_pending_whole_ = false;

  // The batches from `released_` up to `filled_` are the caller's, and the others the thread's.
  std::array<Batch, kBatches> batches_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t filled_ = 0;
  std::uint64_t released_ = 0;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace ibscope::trace
