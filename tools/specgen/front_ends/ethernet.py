"""What is generated from spec/ethernet.toml: the RTL's package, the host's tables and a page."""

from pathlib import Path

from .. import cpp, docs, infiniband, sv
from ..common import SpecError, Table, banner, camel, constants_of, load

SOURCE = "ethernet.toml"
# Ethernet's headers may have the anchors of these. That leaves enough for a probe's channels.
NOT_IN_ROCE = ("frame", "lrh", "rwh", "link")


def _fields(name: str, header: Table) -> dict[str, Table]:
    """The header's fields by the names that users write."""
    prefix = header.get("part_of", name)
    return {f"{prefix}.{field['name']}": field for field in header.get("fields", [])}


def _field_row(name: str, field: Table, header: str) -> str:
    operand = f"{{Source::kHeader, k{camel(header)}, {field['bit']}, {field['bits']}}}"
    parts = [f'.name = "{name}"', f".format = Format::k{camel(field.get('format', 'integer'))}"]
    parts.append(f".operand = {operand}")
    if "opcode" in field:
        opcode = f"kOpcode{camel(field['opcode'])}"
        parts.append(f".guard = protocol::Guard::of(kMaccOpcode, {opcode})")
    if "also_in" in field:
        parts.append(f".also_in = k{camel(field['also_in'])}")
    if again := field.get("again"):
        later_bits = again.get("bit", field["bit"]) - field["bit"]
        other = camel(again.get("header", header))
        parts.append(f".again = protocol::Again{{k{other}, {later_bits}}}")
    if "mask" in field:
        parts.append(f".mask = {field['mask']:#x}")
    return f"{{{', '.join(parts)}}}"


def _cpp(table: Table) -> str:
    body = ["using protocol::Format;", "using protocol::Source;", ""]
    body += cpp.constants(constants_of(table))
    body += cpp.array("std::uint8_t", "kTerminates", list(map(hex, table["code"]["terminates"])))
    body += cpp.array("std::uint32_t", "kMarkers", list(map(hex, table["code"]["markers"])))
    body += cpp.array("std::uint32_t", "kRatesGbps", table["code"]["rates_gbps"])
    places, rows = [], []
    for name, header in table["headers"].items():
        constant = f"k{camel(name)}"
        body += [
            f"inline constexpr protocol::Header {constant} =",
            f"    protocol::own_header(hw::Protocol::kEthernet, {header['anchor']});",
            f"inline constexpr std::uint32_t {constant}Bytes = {header['bytes']};",
        ]
        if "part_of" not in header:
            operand = f"{{Source::kHeader, {constant}, 0, {8 * header['bytes']}}}"
            rows.append(f'{{"{name}", Format::kBytes, {operand}}}')
        for full_name, field in _fields(name, header).items():
            # A field may have the name of the header that it stands in.
            suffix = "Field" if camel(full_name) == camel(name) else ""
            variant = cpp.boolean(field.get("variant", False))
            places.append(
                f"inline constexpr protocol::HeaderField k{camel(full_name)}{suffix}"
                f'{{"{full_name}", {constant}, {field["bit"]}, {field["bits"]}, {variant}}};'
            )
            rows.append(_field_row(full_name, field, name))
    body += ["", *places, "", *cpp.array("protocol::Field", "kFields", rows)]
    includes = ["<array>", "<cstdint>", '"ibscope/protocol/fields.hpp"']
    return cpp.header_file(SOURCE, "ibscope::ethernet", includes, body)


def _sv(table: Table) -> str:
    body = sv.constants(constants_of(table))
    body.append(sv.word_table("Terminates", 8, table["code"]["terminates"]))
    body.append(sv.word_table("RatesGbps", 8, table["code"]["rates_gbps"]))
    body += [sv.word_table("Markers", 24, table["code"]["markers"]), ""]
    body.append("// A field's Bit counts from the top of its header's first word.")
    body.append(
        "// A header's Variant has the bits that the ICRC takes as ones, first byte lowest."
    )
    for name, header in table["headers"].items():
        size = header["bytes"]
        body.append(f"localparam int unsigned Anchor{camel(name)} = {header['anchor']};")
        body.append(f"localparam int unsigned {camel(name)}Bytes = {size};")
        variant = 0
        for full_name, field in _fields(name, header).items():
            body.append(f"localparam int unsigned {camel(full_name)}Bit = {field['bit']};")
            if field.get("variant"):
                variant |= ((1 << field["bits"]) - 1) << (8 * size - field["bit"] - field["bits"])
        if variant:
            mask = int.from_bytes(variant.to_bytes(size, "big"), "little")
            body.append(
                f"localparam {sv.logic(8 * size)} {camel(name)}Variant = {8 * size}'h{mask:x};"
            )
        body.append("")
    return sv.package(SOURCE, "eth_spec_pkg", body)


def _page(table: Table) -> str:
    rows = []
    for name, header in table["headers"].items():
        if "part_of" not in header:
            rows.append([f"**`{name}`**", str(8 * header["bytes"]), header["title"]])
        for full_name, field in _fields(name, header).items():
            rows.append([f"`{full_name}`", str(field["bits"]), field["title"]])
    return "\n".join(
        [
            f"<!-- {banner(SOURCE)} -->",
            "# Ethernet's fields",
            "",
            "These names work in `--fields` and in [expressions](expressions.md#ethernet), as in",
            "`ibscope decode FILE --where 'ip.dsfield.ecn == 3'`. RoCE also has the",
            "[fields of InfiniBand's transport](fields.md).",
            "",
            *docs.table(["Name", "Bits", "Meaning"], rows),
        ]
    )


def generate(spec: Path) -> dict[str, str]:
    table = load(spec / SOURCE)
    headers = infiniband.read(spec / "infiniband.toml").headers
    shared = {header.anchor for name, header in headers.items() if name not in NOT_IN_ROCE}
    for name, header in table["headers"].items():
        if header["anchor"] in shared:
            raise SpecError(f"{SOURCE}: the anchor of {name} is one of the transport's")
    return {
        "rtl/eth_spec_pkg.sv": _sv(table),
        "include/ibscope/protocol/ethernet_tables.hpp": _cpp(table),
        "docs/reference/ethernet-fields.md": _page(table),
    }
