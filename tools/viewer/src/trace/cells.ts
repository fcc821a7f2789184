// A packet or a row as a line of coloured cells.
import { h, type Child } from "../dom";
import { named, trace } from "../facts";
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
import {
  colourOf,
  fields,
  headerOf,
  isListed,
  isUsuallyListed,
  ownFields,
  settings,
} from "../settings";
import type { Item, Packet, Row } from "../types";

const usuallyHex = /key|crc|mask|status|\.addr$/;
const countsOrTimes = /^(frame\.|time_ns|dir|row\.)/;

export function isHex(name: string): boolean {
  const base = settings.bases[name] ?? (countsOrTimes.test(name) ? "decimal" : settings.numbers);
  if (base !== "auto") return base === "hex";
  const own = ownFields.get(name);
  if (own) return own.bits > 8;
  return usuallyHex.test(name) || frontEnds.some((one) => one.hexFields?.test(name));
}

/** A packet may have a number twice, as with two VLAN tags. They are then joined by a comma. */
export function shown(name: string, value: string): string {
  return fields.get(name)?.type === "integer" && isHex(name)
    ? value
        .split(",")
        .map((one) => hex(BigInt(one)))
        .join()
    : value;
}

/** The words for a value, and its number too if the user has chosen a base for the field. */
export function worded(name: string, value: string, words: string): string {
  return name in settings.bases ? `${shown(name, value)} ${words}` : words;
}

/** Whether a list such as "3-5,9" has the frame. */
export function holds(row: Row, frame: number): boolean {
  return row.frames.split(",").some((run) => {
    const ends = run.split("-").map(Number);
    return (ends[0] ?? NaN) <= frame && frame <= (ends.at(-1) ?? NaN);
  });
}

const triggerBadge = () => h("span", { class: "badge trigger" }, "◆ Trigger");
const markerBadge = (text: string) =>
  h("span", { class: "badge marker", title: text }, `⚑ ${text}`);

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
    if (!isListed(name) || isNameField(name) || isQuiet(name, value, packet)) continue;
    const header = headerOf(name);
    if (!isUsuallyListed(name) && !groups.has(header)) groups.set(header, []);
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
      ?.push(
        cell(
          header,
          label,
          meaning ? worded(name, value, meaning.text) : text,
          field,
          meaning?.isBad ? "bad" : "",
        ),
      );
  }
  const contents = packet.fields.find(([name]) =>
    frontEnds.some((one) => one.contentsField === name),
  );
  if (contents && packet.highlights && isListed(contents[0])) {
    const header = headerOf(contents[0]);
    groups.get(header)?.push(cell(header, "contents", packet.highlights));
  }
  if (packet.payload !== "" && packet.highlights === undefined && isListed("payload")) {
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
  const length = isHex("frame.len") ? `${hex(packet.length)} B` : size(packet.length);
  const label = packet.frame === 0 ? "event" : isListed("frame.len") ? length : "";
  const name = opcode ? worded(...opcode, packet.name) : packet.name;
  return [
    h(
      "span",
      { class: "group" },
      contents && packet.decoded !== "" && isListed(contents[0])
        ? cell(
            headerOf(contents[0]),
            `${label} ${name}`,
            worded(...contents, packet.decoded),
            contents,
            "name",
          )
        : (!opcode || !isNameField(opcode[0]) || isListed(opcode[0])) &&
            cell(
              opcode ? headerOf(opcode[0]) : packet.kind === "link_packet" ? "link" : "payload",
              label,
              name,
              opcode,
              "name",
            ),
    ),
    packet.trigger && triggerBadge(),
    packet.faults.map(({ text }) => h("span", { class: "badge bad", title: text }, `✖ ${text}`)),
    packet.marker !== "" && markerBadge(packet.marker),
    packet.note !== "" && h("span", { class: "note" }, packet.note),
    [...groups.values()].map((cells) => cells.length > 0 && h("span", { class: "group" }, cells)),
  ];
}

function rowCells(row: Row): Child {
  const field = (
    header: string,
    name: string,
    value: string | number | null,
    text: string,
    kind = "",
    label = name,
  ) =>
    value !== null &&
    value !== "" &&
    isListed(`row.${name}`) &&
    cell(header, label, text, [`row.${name}`, String(value)], kind);
  const number = (name: string, value: number | null, format = count) =>
    value !== null && isHex(`row.${name}`) ? hex(value) : format(value);
  const group = (...cells: Child[]) => h("span", { class: "group" }, cells);
  const isGood = row.complete && row.status === "ok";
  const mark = isGood ? "" : isUnknown(row) ? "? " : "✖ ";
  const packets = isListed("row.packets")
    ? `${number("packets", row.packets)} packet${row.packets === 1 ? "" : "s"}`
    : "";
  return [
    group(field("bth", "operation", row.operation, row.operation, "name", packets)),
    trace.facts?.triggers.some(({ frame }) => holds(row, frame)) && triggerBadge(),
    trace.facts?.markers
      .filter(({ frame }) => frame >= row.frame && holds(row, frame))
      .map(({ text }) => markerBadge(text)),
    group(
      field("lrh", "src", row.src, named(row.src)),
      field("lrh", "dst", row.dst, named(row.dst)),
    ),
    group(
      field(
        "aeth",
        "status",
        row.status,
        mark + row.status,
        isGood || isUnknown(row) ? "" : "bad",
        row.complete ? "status" : "incomplete",
      ),
      field(
        "aeth",
        "latency_ns",
        row.latency_ns,
        number("latency_ns", row.latency_ns, duration),
        "wide",
        "latency",
      ),
      field("aeth", "retries", row.retries || null, `↻ ${number("retries", row.retries)}`, "bad"),
    ),
    group(field("payload", "bytes", row.bytes, number("bytes", row.bytes))),
    group(
      field("mad", "decoded", row.decoded, row.decoded),
      field("reth", "detail", row.detail, row.detail),
      field("bth", "connection", row.connection, number("connection", row.connection, String)),
      field("bth", "frames", row.frames, row.frames),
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
      isListed("frame.number") &&
        h("b", {}, item.frame === 0 ? "–" : shown("frame.number", String(item.frame))),
      isListed("time_ns") && h("small", {}, time),
    ),
    !!trace.facts?.cards.length && h("span", { class: "of-card" }, `card ${item.card}`),
    isListed("dir") &&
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
