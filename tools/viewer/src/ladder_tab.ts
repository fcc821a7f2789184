// One connection's packets as arrows between its two ends.
import { get, run, Turns, wait } from "./api";
import { button, choice, fill, h } from "./dom";
import { trace, watchFacts } from "./facts";
import { count, duration, seconds, size } from "./format";
import { meaningOf } from "./front_end";
import { frameLink } from "./links";
import { endText } from "./report_tables";
import { fetchReport } from "./reports_tab";
import type { Connection, ConnectionEnd, Items, Packet, Place, Status } from "./types";
import { change, numberIn, view, watch } from "./view";

const page = 100;
const mostChoices = 2000;

const setUpFrames = ({ handshake, dreq }: Connection) =>
  [handshake?.req, handshake?.rep, handshake?.rtu, handshake?.rej, dreq].filter(Boolean);

function hasPacket(one: Connection, { frame, src, dst }: Packet): boolean {
  const goes = (from: ConnectionEnd, to: ConnectionEnd) =>
    dst === endText(to) && src === from.address;
  const [left, right] = one.ends;
  return (
    setUpFrames(one).includes(frame) ||
    (one.connection <= frame && frame <= one.last_frame && (goes(left, right) || goes(right, left)))
  );
}

function filterFor(chosen: Connection, card: number): string {
  const { ends, connection, last_frame } = chosen;
  const way = (from: ConnectionEnd, to: ConnectionEnd) =>
    `row.dst == "${endText(to)}" and row.src == "${from.address}"`;
  const setUp = setUpFrames(chosen);
  const data = `card == ${card} and frame.number in {${connection}..${last_frame}} and (${way(ends[0], ends[1])} or ${way(ends[1], ends[0])})`;
  return setUp.length > 0 ? `frame.number in {${setUp.join(", ")}} or ${data}` : data;
}

function rung(
  packet: Packet,
  before: Packet | undefined,
  [left, right]: Connection["ends"],
): HTMLElement {
  const field = (name: string) => packet.fields.find((one) => one[0] === name)?.[1];
  const isMad = packet.highlights !== undefined;
  const goesRight =
    isMad || left.address !== right.address
      ? packet.src.split("/")[0] === left.address
      : packet.dst === endText(right);
  const meanings = packet.fields.map(([name, value]) => meaningOf(name, value));
  const faults = [
    ...packet.faults.map((one) => one.text),
    ...meanings.flatMap((one) => (one?.isBad ? [one.text] : [])),
  ];
  const text =
    packet.kind === "gap"
      ? `gap: ${packet.note}`
      : isMad
        ? packet.decoded
        : `${packet.name.replace(/^\w+\./, "")}  psn ${field("bth.psn")}${packet.payload_bytes > 0 ? `  ${size(packet.payload_bytes)}` : ""}`;
  return h(
    "li",
    { class: String(packet.frame) === view.frame ? "here" : "" },
    h("span", { class: "right" }, frameLink(packet.frame)),
    h("span", { class: "right soft" }, seconds(packet.time_ns)),
    h(
      "span",
      {
        class: `arrow ${packet.kind === "gap" ? "" : goesRight ? "to-right" : "to-left"}${faults.length > 0 ? " bad" : ""}${/acknowledge|response/.test(packet.name) ? " answer" : ""}`,
      },
      text,
      faults.length > 0 && `  ✖ ${faults.join("; ")}`,
      packet.order !== "" &&
        h(
          "b",
          { class: "order" },
          `  ${packet.order === "sent again" ? "↻" : "⇅"} ${packet.order}`,
        ),
      packet.trigger && "  ◆ Trigger",
      packet.marker !== "" && `  ⚑ ${packet.marker}`,
    ),
    h("span", { class: "soft" }, before && `+${duration(packet.time_ns - before.time_ns)}`),
  );
}

export class LadderTab {
  private readonly picker = h("span");
  private readonly position = h("span", { class: "soft" });
  private readonly body = h("div", { class: "sheet ladder", id: "ladder", tabindex: 0 });
  readonly element = h(
    "div",
    { class: "column" },
    h(
      "div",
      { class: "bar" },
      this.picker,
      button("Earlier", () => this.turn(-page)),
      button("Later", () => this.turn(page)),
      this.position,
    ),
    this.body,
  );
  private readonly turns = new Turns();
  private connection: Connection | undefined;
  private filter = "";
  private isOfSelection = true;
  private first = 0;
  private total = 0;

  constructor() {
    watch(["file", "tab", "frame"], () => this.update());
    // Only the pass over the whole trace knows which packets are sent again.
    watchFacts(() => trace.facts?.status.done && this.update());
  }

  update(): void {
    const isLatest = this.turns.take();
    if (view.tab === "ladder" && view.file !== "") run(this.choose(isLatest));
  }

  private async choose(isLatest: () => boolean): Promise<void> {
    const selected = await wait(
      () =>
        get<{ status: Status; items: Packet[] | null }>("frames", {
          file: view.file,
          frames: numberIn(view.frame) ?? 1,
        }),
      ({ items }) => items !== null,
      isLatest,
    );
    const packet = selected?.items?.[0];
    const card = packet?.card ?? 0;
    const all = (
      await fetchReport<{ connections: Connection[] }>(
        { name: "connections", card },
        this.body,
        isLatest,
      )
    )?.result.connections;
    if (!all) return;
    const own = all.find((one) => packet && hasPacket(one, packet));
    const chosen = (this.connection = own ?? all[0]);
    this.isOfSelection = own !== undefined || view.frame === "";
    if (!chosen)
      return (
        [this.picker, this.position].forEach((one) => fill(one)),
        fill(this.body, h("p", { class: "empty" }, "This trace has no connections."))
      );
    if (!this.picker.contains(document.activeElement)) {
      const options = [...new Set([...all.slice(0, mostChoices), chosen])].map(
        (one): [string, string] => [
          String(one.connection),
          `${one.service} ${one.ends.map(endText).join(" and ")}, from frame ${one.connection}`,
        ],
      );
      fill(
        this.picker,
        choice(options, String(chosen.connection), (frame) => change({ frame, event: "" }), {
          "aria-label": "Connection",
        }),
      );
    }
    this.filter = filterFor(chosen, card);
    const query = {
      file: view.file,
      filter: this.filter,
      by: "frame",
      at: numberIn(view.frame) ?? 0,
    };
    const place = await wait(
      () => get<Place>("locate", query),
      ({ position }) => position !== null,
      isLatest,
    );
    if (place) await this.show(Math.max(0, (place.position ?? 0) - 8), isLatest);
  }

  private turn(by: number): void {
    if (this.first + by < this.total)
      run(this.show(Math.max(0, this.first + by), this.turns.take()));
  }

  private async show(first: number, isLatest: () => boolean): Promise<void> {
    const connection = this.connection;
    if (!connection) return;
    const query = { file: view.file, filter: this.filter, from: first, count: page };
    const answer = await wait(
      () => get<Items<Packet>>("items", query),
      ({ items }) => items.length === page,
      isLatest,
    );
    if (!answer) return;
    [this.first, this.total] = [first, answer.status.done ? answer.count : Infinity];
    fill(
      this.position,
      `Packets ${count(first + 1)} to ${count(first + answer.items.length)} of ${answer.status.done ? "" : "at least "}${count(answer.count)}`,
      !this.isOfSelection && `. Frame ${view.frame} belongs to no connection, so this is the first`,
    );
    fill(
      this.body,
      h(
        "ol",
        {},
        h(
          "li",
          { class: "ends" },
          h("span", { class: "right" }, "Frame"),
          h("span", { class: "right" }, "Time, s"),
          h(
            "span",
            {},
            connection.ends.map((end) => h("b", {}, endText(end))),
          ),
        ),
        answer.items.map((packet, i) => rung(packet, answer.items[i - 1], connection.ends)),
      ),
    );
    this.body.scrollTop = 0;
  }
}
