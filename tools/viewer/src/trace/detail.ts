// The pane with all of the selected item: its fields, bytes and raw codes.
import { coalesce, get, run } from "../api";
import { button, fill, h, type Child } from "../dom";
import { duration, plural, seconds, size } from "../format";
import { isNameField, isOpcodeField, isUnknown, meaningOf } from "../front_end";
import { colourOf, headerOf, hiddenKinds } from "../settings";
import type { Item, Packet, Row } from "../types";
import { view } from "../view";
import { shown } from "./cells";

const bytesInALine = 8;

const faultText = (text: string) => `✖ ${text.replace(/./, (first) => first.toUpperCase())}.`;

export class Detail {
  readonly element = h("aside", { id: "detail", "aria-label": "Details" });
  private item: Item | undefined;
  private bytes: HTMLElement[] = [];
  private readonly closed = new Set(["frame"]);
  private readonly load = coalesce(() => this.fetch());

  constructor(private readonly picked: (field: string, value: string, where: HTMLElement) => void) {
    this.element.addEventListener("keydown", (event) => this.key(event));
  }

  show(item: Item | undefined): void {
    this.item = item;
    run(this.load());
  }

  focus(): void {
    this.element.querySelector<HTMLElement>("summary")?.focus();
  }

  private async fetch(): Promise<void> {
    const item = this.item;
    if (!item || item.frame === 0) {
      return this.redraw(
        h("h2", {}, item?.type === "packet" ? item.name : "Nothing is selected"),
        item?.type === "packet" && [
          h("p", {}, `At ${seconds(item.time_ns)} s. `, item.note),
          item.faults.map(({ text }) => h("p", { class: "bad" }, faultText(text))),
        ],
      );
    }
    if (item.type === "row") return this.redraw(this.row(item));
    const { items } = await get<{ items: Packet[] | null }>("frames", {
      file: view.file,
      hide: hiddenKinds().replace(/link_packet,?/, item.kind === "link_packet" ? "" : "$&"),
      frames: item.frame,
      detail: true,
    });
    if (item !== this.item) return;
    this.redraw(this.packet(items?.[0] ?? item));
    this.element.querySelector(".faulty")?.scrollIntoView({ block: "nearest" });
    if (!items) setTimeout(() => run(this.load()), 200);
  }

  private stops(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>("summary, details[open] .field")];
  }

  private redraw(...content: Child[]): void {
    const focused = this.stops().indexOf(document.activeElement as HTMLElement);
    fill(this.element, content);
    this.stops()[focused]?.focus();
  }

  private section(name: string, ...content: Child[]): HTMLElement {
    const element = h(
      "details",
      {
        open: !this.closed.has(name),
        ontoggle: () => (element.open ? this.closed.delete(name) : this.closed.add(name)),
      },
      h("summary", {}, name),
      content,
    );
    element.style.setProperty("--hue", colourOf(name));
    return element;
  }

  private field(name: string, value: string, text: string, place?: [number, number]): HTMLElement {
    const light = (isOn: boolean) => () =>
      place && this.bytes.slice(...place).forEach((byte) => byte.classList.toggle("lit", isOn));
    const element = button("", () => this.picked(name, value, element), {
      class: "field",
      tabindex: -1,
      "data-field": name,
      "aria-haspopup": "menu",
      onmouseenter: light(true),
      onmouseleave: light(false),
      onfocus: light(true),
      onblur: light(false),
    });
    const label = headerOf(name) === "crc" ? name : name.slice(name.indexOf(".") + 1);
    element.append(h("span", {}, label), h("span", {}, text));
    return element;
  }

  private row(row: Row): Child {
    const texts = {
      operation: row.operation,
      src: row.src,
      dst: row.dst,
      status: row.status,
      detail: row.detail,
      decoded: row.decoded,
      frames: row.frames,
    };
    const numbers = {
      connection: row.connection,
      packets: row.packets,
      bytes: row.bytes,
      latency_ns: row.latency_ns,
      retries: row.retries,
    };
    return [
      h("h2", {}, `${row.operation}, from frame ${row.frame}`),
      h(
        "p",
        {},
        `At ${seconds(row.time_ns)} s`,
        row.latency_ns !== null && `, took ${duration(row.latency_ns)}`,
      ),
      !row.complete && !isUnknown(row) && h("p", { class: "bad" }, `✖ Incomplete: ${row.status}`),
      row.retry_text
        .split("; ")
        .map((text) => text !== "" && h("p", { class: "bad" }, `↻ ${text}`)),
      this.section(
        "row",
        Object.entries({ ...texts, ...numbers }).map(
          ([name, value]) =>
            value !== null &&
            value !== "" &&
            this.field(`row.${name}`, String(value), shown(`row.${name}`, String(value))),
        ),
      ),
      row.records.length > 0 &&
        this.section(
          "records",
          h(
            "ol",
            {},
            row.records.map((text) => h("li", {}, text)),
          ),
        ),
    ];
  }

  private packet(packet: Packet): Child {
    const groups = new Map<string, HTMLElement[]>();
    for (const [name, value] of packet.fields) {
      const header = /^(dir|ext|time_ns)$/.test(name) ? "frame" : headerOf(name);
      const meaning =
        isOpcodeField(name) && isNameField(name)
          ? packet.name
          : (meaningOf(name, value)?.text ?? "");
      const text = meaning.startsWith(`${value} `)
        ? meaning
        : (shown(name, value).length > 48 ? `${value.slice(0, 48)}…` : shown(name, value)) +
          (meaning && ` ${meaning}`);
      groups.set(header, [
        ...(groups.get(header) ?? []),
        this.field(name, value, text, packet.places?.[name]),
      ]);
    }
    const bytes = packet.hex?.match(/../g) ?? [];
    return [
      h("h2", {}, `Frame ${packet.frame}: ${packet.name}`),
      h(
        "p",
        {},
        `At ${seconds(packet.time_ns)} s, ${size(packet.length)}`,
        bytes.length < packet.length &&
          packet.hex !== undefined &&
          `; ${plural(bytes.length, "byte")} shown`,
      ),
      packet.decoded !== "" && h("p", {}, packet.decoded),
      packet.faults.map(({ text }) => h("p", { class: "bad" }, faultText(text))),
      packet.marker !== "" && h("p", {}, `⚑ ${packet.marker}`),
      h(
        "div",
        { class: "tree" },
        [...groups].map(([header, fields]) => this.section(header, fields)),
      ),
      h(
        "div",
        { class: "raw" },
        this.section(
          "bytes",
          this.hexDump(
            bytes,
            packet.faults.map(({ place }) => place),
          ),
        ),
        !!packet.codes?.length && this.section("10-bit codes", this.codes(packet.codes, bytes)),
      ),
    ];
  }

  private hexDump(bytes: string[], faults: [number, number][]): Child {
    const isFaulty = (at: number) => faults.some(([from, to]) => from <= at && at < to);
    this.bytes = [];
    const lines: Child[] = [];
    for (let at = 0; at < bytes.length; at += bytesInALine) {
      const part = bytes.slice(at, at + bytesInALine);
      // Only headers and faults can be lit, and an element for each byte of a long payload is slow.
      const cell = (byte: string, i: number) => [
        (this.bytes[at + i] = h("span", { class: isFaulty(at + i) && "faulty" }, byte)),
        " ",
      ];
      const canBeLit = at < 400 || part.some((_, i) => isFaulty(at + i));
      const letters = part
        .map((byte) => String.fromCharCode(parseInt(byte, 16)).replace(/[^ -~]/, "."))
        .join("");
      lines.push(
        h("i", {}, at.toString(16).padStart(4, "0")),
        "  ",
        canBeLit ? part.map(cell) : part.join(" ") + " ",
        "   ".repeat(bytesInALine - part.length),
        ` ${letters}\n`,
      );
    }
    return h("pre", { id: "hex" }, lines);
  }

  private codes(codes: NonNullable<Packet["codes"]>, bytes: string[]): Child {
    const lines = codes.map(([code, isBad, hasWrongDisparity], i) => {
      const bits = [...code.toString(2).padStart(10, "0")].reverse().join("");
      const byte = parseInt(bytes[i] ?? "0", 16);
      const disparity = 2 * bits.replaceAll("0", "").length - 10;
      const fault = isBad ? "✖ bad code" : hasWrongDisparity ? "✖ disparity" : "";
      return `${i.toString(16).padStart(4, "0")}  ${bits}  ${(isBad ? "" : `D${byte & 31}.${byte >> 5}`).padEnd(5)} ${(disparity > 0 ? `+${disparity}` : `${disparity}`).padStart(3)} ${fault}`;
    });
    return h("pre", { id: "codes" }, lines.join("\n"));
  }

  private key(event: KeyboardEvent): void {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stops = this.stops();
    stops[stops.indexOf(event.target as HTMLElement) + by]?.focus();
  }
}
