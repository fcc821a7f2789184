#pragma once

#include <stop_token>
#include <string>

#include "capture/observer.hpp"
#include "capture/selection.hpp"

namespace ibscope::capture {

struct ExportOptions {
  std::string output;
  bool as_pcap = false;  // Otherwise pcapng
};

// Copies the selected packets into a new trace. At a level above packets, it takes all packets of
// the selected rows. The outcome's last notice says how many frames were copied.
//
// If the source is damaged part way, what came before is kept without replacing a file, and the
// outcome's `damage` says where. Other failures throw InputError or IoError, and leave no file.
// So does a stop.
analysis::Outcome export_packets(Selection& selection, const ExportOptions& options,
                                 Observer& observer, const std::stop_token& stop = {});

}  // namespace ibscope::capture
