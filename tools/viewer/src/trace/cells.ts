// A packet or a row as a line of coloured cells.
import { h, type Child } from "../dom";
import { named } from "../facts";
import { count, duration, hex, seconds, size } from "../format";
import {
  frontEnds,
  isNameField,
  isOpcodeField,
  isQuiet,
  isUnknown,
  labelOf,
  meaningOf,
} from "../front_end";
import { colourOf, fields, headerOf, ownFields, settings } from "../settings";
import type { Item, Packet, Row } from "../types";

const usuallyHex = /key|crc|mask|status|\.addr$/;

export function isHex(name: string): boolean {
  const base = settings.bases[name] ?? settings.numbers;
  if (base !== "auto") return base === "hex";
  const own = ownFields.get(name);
  if (own) return own.bits > 8;
  return usuallyHex.test(name) || frontEnds.some((one) => one.hexFields?.test(name));
}

/** A packet may have a number twice, as with two VLAN tags. They are then joined by a comma. */
export function shown(name: string, value: string): string {
  const isNumber = fields.get(name)?.type === "integer" && !/^(frame\.|time_ns|dir)/.test(name);
  return isNumber && isHex(name)
    ? value
        .split(",")
        .map((one) => hex(BigInt(one)))
        .join()
    : value;
}

/** The condition that this field has this value. */
export function condition(name: string, value: string): string {
  const type = fields.get(name)?.type;
  if (type === "text") return `${name} == ${JSON.stringify(value)}`;
  if (value.includes(",")) return `${name} in {${shown(name, value)}}`;
  if (type !== "bytes") return `${name} == ${shown(name, value)}`;
  const bytes = value.match(/../g)?.slice(0, 8) ?? [];
  return `${name}[0:${bytes.length}] == ${bytes.join(":")}`;
}

function cell(
  header: string,
  label: string,
  text: string,
  field?: [string, string],
  kind = "",
): HTMLElement {
  const element = h(
    "span",
    { class: `cell ${kind}`, "data-field": field?.[0], "data-value": field?.[1] },
    h("small", {}, label),
    h("span", {}, text),
  );
  element.style.setProperty("--hue", colourOf(header));
  return element;
}

function packetCells(packet: Packet): Child {
  const ownHeaders = [...ownFields.keys()]
    .map(headerOf)
    .filter((one) => !settings.order.includes(one));
  const groups = new Map<string, HTMLElement[]>(
    [...ownHeaders, ...settings.order].map((name) => [name, []]),
  );
  for (const field of packet.fields) {
    const [name, value] = field;
    if (settings.hiddenFields.includes(name) || isNameField(name) || isQuiet(name, value, packet))
      continue;
    const header = headerOf(name);
    const meaning = meaningOf(name, value);
    const text = frontEnds.some((one) => one.addressFields?.includes(name))
      ? named(value, shown(name, value))
      : shown(name, value);
    const label =
      header === "crc"
        ? name
        : (labelOf(name) ?? name.slice(name.lastIndexOf(".") + 1).replace(/^attribute(?!id)/, ""));
    groups
      .get(header)
      ?.push(cell(header, label, meaning?.text ?? text, field, meaning?.isBad ? "bad" : ""));
  }
  const contents = packet.fields.find(([name]) =>
    frontEnds.some((one) => one.contentsField === name),
  );
  if (contents && packet.highlights) {
    const header = headerOf(contents[0]);
    groups.get(header)?.push(cell(header, "contents", packet.highlights));
  }
  if (
    packet.payload !== "" &&
    packet.highlights === undefined &&
    !settings.hiddenFields.includes("payload")
  ) {
    const bytes =
      packet.payload.replace(/(.{8})(?=.)/g, "$1 ") +
      (2 * packet.payload_bytes > packet.payload.length ? "…" : "");
    groups
      .get("payload")
      ?.push(
        cell("payload", `payload ${size(packet.payload_bytes)}`, packet.decoded || bytes, [
          "payload",
          packet.payload,
        ]),
      );
  }
  if (
    packet.payload === "" &&
    !contents &&
    packet.decoded !== "" &&
    !isQuiet("row.decoded", packet.decoded, packet)
  )
    groups
      .get("payload")
      ?.push(cell("payload", "contents", packet.decoded, ["row.decoded", packet.decoded]));
  const opcode = packet.fields.find(([name]) => isOpcodeField(name));
  const label = packet.frame === 0 ? "event" : size(packet.length);
  return [
    h(
      "span",
      { class: "group" },
      contents && packet.decoded !== ""
        ? cell(headerOf(contents[0]), `${label} ${packet.name}`, packet.decoded, contents, "name")
        : cell(
            opcode ? headerOf(opcode[0]) : packet.kind === "link_packet" ? "link" : "payload",
            label,
            packet.name,
            opcode,
            "name",
          ),
    ),
    packet.trigger && h("span", { class: "badge trigger" }, "◆ Trigger"),
    packet.errors.length > 0 && h("span", { class: "badge bad" }, `✖ ${packet.errors.join(" ")}`),
    packet.marker !== "" &&
      h("span", { class: "badge marker", title: packet.marker }, `⚑ ${packet.marker}`),
    packet.note !== "" && h("span", { class: "note" }, packet.note),
    [...groups.values()].map((cells) => cells.length > 0 && h("span", { class: "group" }, cells)),
  ];
}

function rowCells(row: Row): Child {
  const text = (header: string, name: string, value: string, kind = "") =>
    value !== "" &&
    cell(header, name, header === "lrh" ? named(value) : value, [`row.${name}`, value], kind);
  const isGood = row.complete && row.status === "ok";
  const mark = isGood ? "" : isUnknown(row) ? "? " : "✖ ";
  return [
    h(
      "span",
      { class: "group" },
      cell(
        "bth",
        `${count(row.packets)} packet${row.packets === 1 ? "" : "s"}`,
        row.operation,
        ["row.operation", row.operation],
        "name",
      ),
    ),
    h("span", { class: "group" }, text("lrh", "src", row.src), text("lrh", "dst", row.dst)),
    h(
      "span",
      { class: "group" },
      cell(
        "aeth",
        row.complete ? "status" : "incomplete",
        mark + row.status,
        ["row.status", row.status],
        isGood || isUnknown(row) ? "" : "bad",
      ),
      row.latency_ns !== null &&
        cell(
          "aeth",
          "latency",
          duration(row.latency_ns),
          ["row.latency_ns", String(row.latency_ns)],
          "wide",
        ),
      row.retries > 0 &&
        cell("aeth", "retries", `↻ ${row.retries}`, ["row.retries", String(row.retries)], "bad"),
    ),
    row.bytes !== null &&
      h(
        "span",
        { class: "group" },
        cell("payload", "bytes", count(row.bytes), ["row.bytes", String(row.bytes)]),
      ),
    h(
      "span",
      { class: "group" },
      text("mad", "decoded", row.decoded),
      text("reth", "detail", row.detail),
    ),
  ];
}

export function line(item: Item, before: Item | undefined, isExpanded: boolean): HTMLElement {
  const isBad =
    item.type === "packet" ? item.errors.length > 0 : !item.complete && !isUnknown(item);
  const time =
    settings.time === "delta"
      ? before
        ? `+${duration(item.time_ns - before.time_ns)}`
        : ""
      : seconds(item.time_ns);
  return h(
    "div",
    {
      class: `line${isBad ? " bad" : ""}${item.type === "packet" && item.kind === "gap" ? " gap" : ""}`,
      role: "treeitem",
      "data-frame": item.frame,
      "aria-expanded": item.type === "row" ? String(isExpanded) : undefined,
    },
    item.type === "row" &&
      h("span", { class: "twist", "aria-hidden": "true" }, isExpanded ? "▾" : "▸"),
    h(
      "span",
      { class: "place" },
      h("b", {}, item.frame === 0 ? "–" : String(item.frame)),
      h("small", {}, time),
    ),
    h(
      "span",
      {
        class: `dir dir${item.dir ?? ""}`,
        title: item.dir === null ? undefined : `Direction ${item.dir}`,
      },
      item.dir === null ? "" : item.dir === 0 ? "0▶" : "◀1",
    ),
    h("span", { class: "cells" }, item.type === "packet" ? packetCells(item) : rowCells(item)),
  );
}
