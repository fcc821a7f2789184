#include <memory>
#include <span>
#include <vector>

#include "cursor.hpp"
#include "descriptions.hpp"
#include "guard.hpp"
#include "ibscope/trace/subjects.hpp"
#include "records.hpp"

using namespace ibscope;
using c::guard;

namespace ibscope::c {

// The values of one field in some frames.
class ColumnStore {
 public:
  void start(const protocol::Field& field) {
    field_ = &field;
    is_number_ = c::is_number(field);
    numbers_.clear();
    present_.clear();
    texts_.clear();
  }

  void add(const protocol::Subject& subject) {
    if (is_number_) {
      const auto value = protocol::value_of(*field_, subject);
      numbers_.push_back(static_cast<std::uint64_t>(value.value_or(0)));
      present_.push_back(value.has_value());
    } else {
      present_.push_back(protocol::append_field(texts_, *field_, subject));
      texts_ += '\n';
    }
  }

  [[nodiscard]] bool is_full() const {
    constexpr std::size_t kMostRows = 1 << 16;
    constexpr std::size_t kMostTextBytes = 1 << 20;
    return present_.size() == kMostRows || texts_.size() >= kMostTextBytes;
  }

  [[nodiscard]] ibscope_column view() const {
    return {present_.data(), is_number_ ? numbers_.data() : nullptr,
            is_number_ ? nullptr : texts_.c_str(), texts_.size()};
  }

 private:
  const protocol::Field* field_ = nullptr;
  bool is_number_ = false;
  std::vector<std::uint64_t> numbers_;
  std::vector<std::uint8_t> present_;
  std::string texts_;
};

}  // namespace ibscope::c

struct ibscope_reader {
  explicit ibscope_reader(const char* path) : file(path) {}

  // After damage, every call fails.
  const protocol::Subject* next() {
    latest = nullptr;
    if (damage) std::rethrow_exception(damage);
    try {
      return latest = subjects.next();
    } catch (const trace::DamagedFile&) {
      damage = std::current_exception();
      throw;
    }
  }

  // Gives their number. Damage waits for the next call if rows came before it.
  std::uint64_t fill_stores(const trigger::Expression* filter) {
    const protocol::Kinds kinds =
        protocol::kPacketKinds | (filter != nullptr ? filter->named_kinds : 0);
    std::uint64_t rows = 0;
    try {
      for (bool is_full = false; !is_full && next() != nullptr;) {
        if ((kinds & protocol::kind_bit(latest->record.kind)) == 0 ||
            (filter != nullptr && !filter->matches(*latest)))
          continue;
        ++rows;
        for (c::ColumnStore& store : stores) {
          store.add(*latest);
          is_full |= store.is_full();
        }
      }
    } catch (const trace::DamagedFile&) {
      if (rows == 0) throw;
    }
    return rows;
  }

  trace::Reader file;
  trace::Subjects subjects{file};
  const protocol::Subject* latest = nullptr;
  std::exception_ptr damage;
  ibscope_cursor cursor{file.description(), [this] { return latest; }};
  ibscope_record record{.described = c::number_of(cursor.description)};
  std::vector<c::ColumnStore> stores;
  std::vector<ibscope_column> columns;
};

int ibscope_reader_open(const char* path, ibscope_reader** reader) {
  if (reader != nullptr) *reader = nullptr;
  return guard({path, reader}, [&] { *reader = std::make_unique<ibscope_reader>(path).release(); });
}

void ibscope_reader_close(ibscope_reader* reader) { delete reader; }

ibscope_cursor* ibscope_reader_cursor(ibscope_reader* reader) {
  return reader != nullptr ? &reader->cursor : nullptr;
}

int ibscope_reader_next(ibscope_reader* reader, const ibscope_record** record) {
  return guard({reader, record}, [&]() -> int {
    *record = nullptr;
    reader->file.skip_checks(false);
    if (reader->next() == nullptr) return IBSCOPE_END;
    c::fill(reader->record, reader->latest->record);
    *record = &reader->record;
    return IBSCOPE_OK;
  });
}

int ibscope_reader_columns(ibscope_reader* reader, const ibscope_filter* filter,
                           const ibscope_field* const* fields, uint32_t count,
                           const ibscope_column** columns, uint64_t* rows) {
  return guard({reader, fields, columns, rows}, [&]() -> int {
    constexpr protocol::Source kError = protocol::Source::kError;
    *rows = 0;
    const trigger::Expression* const where = filter != nullptr ? &filter->expression : nullptr;
    bool reads_errors = where != nullptr && where->root.reads(kError);
    reader->stores.resize(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      if (fields[i] == nullptr) throw InputError("a field is NULL");
      reader->stores[i].start(fields[i]->field);
      reads_errors |= fields[i]->field.operand.source == kError;
    }
    reader->file.skip_checks(!reads_errors);
    *rows = reader->fill_stores(where);
    reader->latest = nullptr;
    reader->columns.clear();
    for (const c::ColumnStore& store : reader->stores) reader->columns.push_back(store.view());
    *columns = reader->columns.data();
    return *rows != 0 ? IBSCOPE_OK : IBSCOPE_END;
  });
}
