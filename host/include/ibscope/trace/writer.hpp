#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ibscope/record.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// Writes records as the pcapng of docs/trace-format.md.
class Writer {
 public:
  // `settings` is a JSON object that says how the records were made.
  Writer(OutputFile& file, std::string_view settings);
  Writer(OutputFile& file, std::string_view settings, hw::Protocol protocol);
  // For what another file held. It takes all of `metadata` but the summary and the model.
  Writer(OutputFile& file, const Metadata& metadata, std::uint32_t first_link_type);

  // For a recording: after a full disk or a kill, the file has what was written until then.
  void keep_on_failure();

  void write(const Record& record);
  // With its markers, and on an interface of its link type.
  void copy(const Entry& entry);
  // A JSON object that says how the run ended.
  void write_summary(std::string_view summary);
  // A JSON object in which a simulated pod tells what no tap can see.
  void write_model(std::string_view report);

  // The frame number of the last packet written.
  [[nodiscard]] std::uint64_t frames() const { return frames_; }

 private:
  std::uint32_t interface_for(std::uint32_t link_type);
  void write_packet(const Record& record, std::uint32_t link_type,
                    std::span<const std::string> markers);
  void write_plain_packet(const Record& record);
  void write_note(const Record& record);
  void write_event(const Record& record);

  OutputFile& file_;
  std::vector<std::uint32_t> link_types_;
  std::uint64_t frames_ = 0;
};

// Writes the frames of one link type as a pcap with nanoseconds. That has no room for anything
// else.
class PcapWriter {
 public:
  PcapWriter(OutputFile& file, std::uint32_t link_type);
  // Throws InputError for a frame of another link type.
  void copy(const Entry& entry);

 private:
  OutputFile& file_;
  std::uint32_t link_type_;
};

}  // namespace ibscope::trace
