#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ibscope/record.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::trace {

// Writes records as the pcapng of docs/trace-format.md.
class Writer {
 public:
  // `settings` is a JSON object that says how the records were made.
  Writer(OutputFile& file, std::string_view settings);

  void write(const Record& record);
  // A JSON object that says how the run ended.
  void write_summary(std::string_view summary);

  // The frame number of the last packet written.
  [[nodiscard]] std::uint64_t frames() const { return frames_; }

 private:
  std::uint8_t* block(std::uint32_t type, std::size_t body_bytes);
  std::uint8_t* local_block(std::uint16_t part, std::size_t part_bytes);
  void write_text(std::uint16_t part, std::string_view text);
  void write_packet(const Record& record);
  void write_note(const Record& record);
  void write_event(const Record& record);

  OutputFile& file_;
  std::uint64_t frames_ = 0;
};

}  // namespace ibscope::trace
