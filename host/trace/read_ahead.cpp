#include "ibscope/trace/read_ahead.hpp"

#include <utility>

#include "ibscope/cores.hpp"

namespace ibscope::trace {
namespace {

// More than a batch of usual packets takes.
constexpr std::uint64_t kLargeBatchBytes = 1 << 20;
// So many items ahead, each side asks for what the other core has in its cache.
constexpr int kPrefetched = 8;

}  // namespace

bool ReadAhead::pays_for(const InputFile& file) {
  constexpr std::uint64_t kLeastFileBytes = 1 << 20;
  return file.size() >= kLeastFileBytes && usable_cores() > 1;
}

ReadAhead::ReadAhead(Reader& reader) : reader_(reader), thread_([this] { run(); }) {}

ReadAhead::~ReadAhead() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

const Entry* ReadAhead::next() {
  if (next_ == end_ && !take_batch()) return nullptr;
  if (end_ - next_ > 2 * kPrefetched) {
    prefetch(next_[2 * kPrefetched]);
    prefetch(next_[kPrefetched].record.bytes.data(), 2 * kCacheLine);
  }
  const Item& item = *next_++;
  if (item.is_whole) return &batch_->whole[next_whole_++];
  entry_.record = item.record;
  entry_.frame = item.frame;
  entry_.link_type = item.link_type;
  entry_.flags = item.flags;
  entry_.crc_bytes = item.crc_bytes;
  entry_.erf_type = item.erf_type;
  return &entry_;
}

// To wake a thread takes about as long as a batch. So each side wakes the other only when that has
// half of the batches to work on, or can get no more.
bool ReadAhead::take_batch() {
  do {
    if (batch_ != nullptr) {
      if (batch_->error) std::rethrow_exception(std::exchange(batch_->error, nullptr));
      if (batch_->is_last) return false;
      // Without what is large, so that memory stays bounded.
      batch_->whole.clear();
      if (batch_->buffer.size() > kLargeBatchBytes) batch_->buffer = std::vector<std::uint8_t>();
    }
    std::unique_lock lock(mutex_);
    released_ += batch_ != nullptr;
    if (filled_ - released_ <= kBatches / 2) changed_.notify_one();
    changed_.wait(lock, [this] { return filled_ > released_; });
    batch_ = &batches_[released_ % kBatches];
  } while (batch_->size == 0);
  next_ = batch_->items.data();
  end_ = next_ + batch_->size;
  next_whole_ = 0;
  return true;
}

void ReadAhead::run() {
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    Batch& batch = batches_[filled_ % kBatches];
    lock.unlock();
    bool stands_still = false;
    try {
      stands_still = fill(batch);
    } catch (...) {
      batch.error = std::current_exception();
      batch.is_last = true;
    }
    pack_pending(batch);
    reader_.file().retire_buffer_to(nullptr);
    lock.lock();
    ++filled_;
    if (batch.is_last || stands_still || filled_ - released_ >= kBatches / 2) changed_.notify_one();
    if (batch.is_last) return;
    const std::size_t too_many = stands_still ? 1 : kBatches;
    changed_.wait(lock, [&] { return is_stopped_ || filled_ - released_ < too_many; });
  }
}

void ReadAhead::pack_pending(Batch& batch) {
  const Entry* const entry = std::exchange(pending_, nullptr);
  if (entry == nullptr) return;
  if (batch.size + kPrefetched < kItemsInABatch) prefetch(batch.items[batch.size + kPrefetched]);
  Item& item = batch.items[batch.size++];
  item.record = entry->record;
  item.frame = entry->frame;
  item.link_type = entry->link_type;
  item.flags = entry->flags;
  item.crc_bytes = entry->crc_bytes;
  item.erf_type = entry->erf_type;
  item.is_whole = is_pending_whole_;
}

// A batch ends when the file has retired a buffer to it. The last entry's bytes are then in the
// next buffer, which goes to a later batch, and so lasts longer still.
bool ReadAhead::fill(Batch& batch) {
  InputFile& file = reader_.file();
  const std::uint64_t start = file.offset();
  batch.size = 0;
  batch.codes.clear();
  batch.items.resize(kItemsInABatch);
  file.retire_buffer_to(&batch.buffer);
  for (std::size_t count = 0; count < kItemsInABatch && file.will_retire_buffer(); ++count) {
    Entry& entry = entries_[count % entries_.size()];
    if (!reader_.read(entry)) {
      batch.is_last = true;
      break;
    }
    pack_pending(batch);
    Record& record = entry.record;
    if (!record.codes.empty())
      record.codes = batch.codes.emplace_back(record.codes.begin(), record.codes.end());
    is_pending_whole_ =
        !entry.comment.empty() || !entry.markers.empty() || !entry.own_comments.empty();
    if (is_pending_whole_) batch.whole.push_back(entry);
    pending_ = &entry;
    const std::uint32_t card = 1U << record.card;
    if ((std::exchange(cards_seen_, cards_seen_ | card) & card) == 0) return true;
  }
  // Huge blocks go one by one, so that memory stays bounded.
  return file.offset() - start > kLargeBatchBytes;
}

}  // namespace ibscope::trace
