"""Pieces that all generated C++ headers share."""

from .common import Constant, banner, camel


def header_file(source: str, namespace: str, includes: list[str], body: list[str]) -> str:
    lines = [f"// {banner(source)}", "#pragma once", ""]
    lines += [f"#include {include}" for include in includes]
    lines += ["", f"namespace {namespace} {{", "", *body, f"}}  // namespace {namespace}", ""]
    return "\n".join(lines)


def constants(rows: list[Constant]) -> list[str]:
    return [
        f"inline constexpr std::uint32_t k{camel(row.name)} = {row.value};  // {row.doc}"
        for row in rows
    ] + [""]


def array(kind: str, name: str, rows: list[str]) -> list[str]:
    opening = f"inline constexpr std::array<{kind}, {len(rows)}> {name}{{{{"
    return [opening, *(f"    {row}," for row in rows), "}};", ""]


def boolean(value: bool) -> str:
    return "true" if value else "false"
