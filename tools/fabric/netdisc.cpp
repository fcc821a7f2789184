// The cache and the live fabric, through libibnetdisc.

#include <fcntl.h>
#include <fmt/core.h>
#include <infiniband/ibnetdisc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>
#include <memory>

#include "fabric/rates.hpp"
#include "fabric/sources.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::fabric {
namespace {

constexpr unsigned kMostSecondsForCache = 60;

// One for each port that the library has.
struct PortCopy {
  Attribute::Data node_info, switch_info, description, port_info, vendor_info;
  std::uint64_t guid, remote_node;
  std::uint32_t port, remote_port;
  bool is_origin;
};

void write_copies(const ibnd_fabric_t& found, std::FILE* out) {
  for (const ibnd_node_t* node = found.nodes; node != nullptr; node = node->next) {
    for (int number = 0; node->ports != nullptr && number <= node->numports; ++number) {
      const ibnd_port_t* const port = node->ports[number];
      if (port == nullptr) continue;
      PortCopy copy{.guid = port->guid,
                    .port = static_cast<std::uint32_t>(number),
                    .is_origin = node == found.from_node &&
                                 (number == found.from_portnum || found.from_portnum == 0)};
      std::memcpy(copy.node_info.data(), node->info, IB_SMP_DATA_SIZE);
      std::memcpy(copy.switch_info.data(), node->switchinfo, IB_SMP_DATA_SIZE);
      std::memcpy(copy.description.data(), node->nodedesc, IB_SMP_DATA_SIZE);
      std::memcpy(copy.port_info.data(), port->info, IB_SMP_DATA_SIZE);
      std::memcpy(copy.vendor_info.data(), port->ext_info, IB_SMP_DATA_SIZE);
      if (port->remoteport != nullptr) {
        copy.remote_node = port->remoteport->node->guid;
        copy.remote_port = port->remoteport->portnum;
      }
      std::fwrite(&copy, sizeof copy, 1, out);
    }
  }
}

Fabric read_copies(std::FILE* in) {
  Fabric fabric;
  std::vector<std::tuple<End, std::uint64_t, std::uint32_t>> links;
  for (PortCopy copy{}; std::fread(&copy, sizeof copy, 1, in) == 1;) {
    const Attribute info(copy.node_info);
    const End end{
        fabric.add(info.get_guid(IB_NODE_GUID_F).value_or(0), info.get(IB_NODE_TYPE_F).value_or(0),
                   info.get(IB_NODE_NPORTS_F).value_or(0)),
        copy.port};
    Node& node = fabric.nodes[end.node];
    if (end.port > node.last_port()) throw InputError("a node has a port too many");
    node.info = info;
    if (node.is_switch) node.switch_info = Attribute(copy.switch_info);
    const auto* const text = reinterpret_cast<const char*>(copy.description.data());
    node.description.emplace(text, strnlen(text, copy.description.size()));
    Port& port = fabric.at(end);
    port.info = Attribute(copy.port_info);
    port.is_fdr10 = is_fdr10(Attribute(copy.vendor_info));
    if (!node.is_switch || end.port == 0) port.guid = copy.guid;
    if (copy.is_origin && !fabric.origin) fabric.origin = end;
    if (copy.remote_port != 0) links.emplace_back(end, copy.remote_node, copy.remote_port);
  }
  for (const auto& [end, guid, port] : links) {
    if (const auto remote = fabric.find(guid)) link_once(fabric, end, {*remote, port});
  }
  return fabric;
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File memory_file() {
  File file(fdopen(memfd_create("ports", MFD_CLOEXEC), "w+"), std::fclose);
  if (!file) throw IoError(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
  return file;
}

}  // namespace

// The library trusts the file, so it reads it in another process.
Fabric load_cache(const std::string& path) {
  const File copies = memory_file();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kMostSecondsForCache);
    const Descriptor nowhere(open("/dev/null", O_WRONLY));
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
    const ibnd_fabric_t* const found = ibnd_load_fabric(path.c_str(), 0);
    if (found != nullptr) write_copies(*found, copies.get());
    _exit(found != nullptr && std::fflush(copies.get()) == 0 ? 0 : 1);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw IoError(fmt::format("cannot read a cache: {}", std::strerror(errno)));
  try {
    if (status != 0) throw InputError("libibnetdisc cannot read it");
    std::rewind(copies.get());
    return read_copies(copies.get());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: the cache is damaged: {}", printable(path), error.what()));
  }
}

Fabric discover(const std::string& port) {
  const auto parts = split(port, ':');
  std::string adapter(parts.empty() ? "" : parts[0]);
  const int number =
      parts.size() > 1
          ? static_cast<int>(std::min<std::uint64_t>(parse_number(parts[1]), UINT8_MAX))
          : 0;
  ibnd_config_t config{.flags = IBND_CONFIG_MLX_EPI};
  const std::unique_ptr<ibnd_fabric_t, void (*)(ibnd_fabric_t*)> found(
      ibnd_discover_fabric(adapter.empty() ? nullptr : adapter.data(), number, nullptr, &config),
      ibnd_destroy_fabric);
  if (!found)
    throw IoError(
        "the fabric cannot be discovered: that needs an InfiniBand port, and access to "
        "/dev/infiniband/umad*");
  const File copies = memory_file();
  write_copies(*found, copies.get());
  std::rewind(copies.get());
  return read_copies(copies.get());
}

}  // namespace ibscope::fabric
