#pragma once

#include <functional>

#include "fabric/fabric.hpp"
#include "ibscope/trace/reader.hpp"

// The ways to a fabric. They throw InputError with the place and the cause.
namespace ibscope::fabric {

struct Reading {
  Fabric fabric;
  std::string damage;  // Why a trace could not be read to its end
};

// Gets the fabric as it is known at the end of each sweep but the last. False ends the reading
// there.
using SweepVisitor = std::function<bool(Fabric)>;

// A trace, a text or the cache of ibnetdiscover, OpenSM's subnet.lst, or a plan.
Reading read_fabric(const std::string& path, const SweepVisitor& visit = {},
                    const std::vector<std::string>& netlist_folders = {});

// `goes_on` is asked at each entry, if there is one.
Reading read_trace(trace::Reader& reader, const SweepVisitor& visit,
                   const std::function<bool()>& goes_on = {});
Fabric parse_ibnetdiscover(const std::string& file, std::string_view text);
Fabric parse_port_list(const std::string& file, std::string_view text);
Fabric parse_subnet_list(const std::string& file, std::string_view text);
Fabric load_cache(const std::string& path);
// `port` is an adapter's name, perhaps with ":PORT", or empty. Throws IoError.
Fabric discover(const std::string& port);

// Lines of a GUID and a name in quotes, as infiniband-diags reads them.
void apply_name_map(Fabric& fabric, const std::string& path);

// For the text formats. Throws InputError if a port is not there, or has another link.
void link_once(Fabric& fabric, End one, End other);

}  // namespace ibscope::fabric
