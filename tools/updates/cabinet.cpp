#include "updates/cabinet.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <uuid/uuid.h>

#include <array>

#include "ibscope/hw.hpp"
#include "ibscope/text.hpp"
#include "updates/program.hpp"

namespace ibscope::updates {
namespace {

// fwupd knows a device by the version 5 UUID of its USB ID.
std::string device_guid() {
  const std::string id = fmt::format("USB\\VID_{:04X}&PID_{:04X}", hw::kUsbVendor, hw::kUsbProduct);
  std::array<unsigned char, sizeof(uuid_t)> guid{};
  uuid_generate_sha1(guid.data(), *uuid_get_template("dns"), id.data(), id.size());
  std::array<char, UUID_STR_LEN> text{};
  uuid_unparse_lower(guid.data(), text.data());
  return text.data();
}

// The version is what fwupd will read from bcdDevice after the update, or it reports a failure.
std::string metadata(const update::Image& firmware) {
  const std::uint32_t version = firmware.header().facts.version;
  const std::uint16_t bcd = ibscope_bcd_version(version);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<component type="firmware">
  <id>org.ibscope.Analyzer.firmware</id>
  <name>ibscope analyzer</name>
  <summary>Firmware for the controller of an ibscope protocol analyzer</summary>
  <provides>
    <firmware type="flashed">{}</firmware>
  </provides>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <releases>
    <release version="{:x}.{:x}" urgency="medium">
      <checksum filename="firmware.img" target="content"/>
      <description>
        <p>Firmware {}, for analyzers that have the key {}.</p>
      </description>
    </release>
  </releases>
  <custom>
    <value key="LVFS::VersionFormat">bcd</value>
    <value key="LVFS::UpdateProtocol">org.usb.dfu</value>
    <value key="LVFS::DeviceIntegrity">signed</value>
  </custom>
</component>
)",
                     device_guid(), bcd >> 8, bcd & 0xFF, update::format_version(version),
                     update::key_name(firmware.signer()));
}

}  // namespace

void write_cabinet(const update::Image& firmware, const NewFolder& folder,
                   const std::string& name) {
  const NewFolder parts(folder.path_of(".cabinet"));
  firmware.save(parts.path_of("firmware.img"));
  parts.write("firmware.metainfo.xml", metadata(firmware));
  // With fixed times, the same image always gives the same cabinet.
  constexpr timespec kYear2000{946'684'800};
  for (const char* part : {"firmware.img", "firmware.metainfo.xml"})
    utimensat(AT_FDCWD, parts.path_of(part).c_str(), std::array{kYear2000, kYear2000}.data(), 0);
  run_program({"gcab", "--create", "--nopath", "--", folder.path_of(name),
               parts.path_of("firmware.img"), parts.path_of("firmware.metainfo.xml")});
}

}  // namespace ibscope::updates
