// UPLI's signals, rebuilt from the trace's frames. Idle cycles are folded away.
import { get, run, Turns, wait, type Parameters } from "../api";
import { button, choice, fill, h, labelled, svg, type Child } from "../dom";
import { duration, hex, plural } from "../format";
import type { Packet, Status } from "../types";
import { change, cursors, numberIn, view, watch } from "../view";

type Beat = "request" | "credit" | "response";
interface Column {
  cycle: number;
  time: number;
  beats: Partial<Record<Beat, Packet>>;
  x: number;
  width: number;
}

const shownFrames = "upli.channel == 0 or (upli.channel == 2 and upli.credit == 0)";
const pageFrames = 60;
const [labelWidth, foldWidth, rowHeight, top] = [110, 46, 22, 34];

const valueIn = (packet: Packet | undefined, field: string) =>
  packet?.fields.find(([name]) => name === `upli.${field}`)?.[1];

// Without a field, it is the valid bit.
const signals: [name: string, beat: Beat, field?: string][] = [
  ["ReqVld", "request"],
  ["ReqCmd", "request", "cmd"],
  ["ReqTag", "request", "tag"],
  ["ReqAddr", "request", "addr"],
  ["ReqVC", "request", "vc"],
  ["ReqPool", "request", "pool"],
  ["ReqCreditVld", "credit"],
  ["RdRspVld", "response"],
  ["RdRspTag", "response", "tag"],
  ["RdRspStatus", "response", "status"],
];

function textOf(packet: Packet, field: string): string {
  const value = valueIn(packet, field);
  if (value === undefined) return packet.errors.length > 0 ? "X" : "–";
  if (field === "cmd" && packet.name.startsWith("upli.")) return packet.name.slice(5);
  return field === "addr" || field === "cmd" ? hex(BigInt(value)) : value;
}

function columnsOf(packets: Packet[]): Column[] {
  const columns: Column[] = [];
  for (const packet of packets) {
    const cycle = Number(valueIn(packet, "cycle"));
    if (columns.at(-1)?.cycle !== cycle)
      columns.push({ cycle, time: packet.time_ns, beats: {}, x: 0, width: 34 });
    const column = columns.at(-1) as Column;
    const isCredit = packet.kind === "link_packet";
    const beat = isCredit ? "credit" : valueIn(packet, "channel") === "0" ? "request" : "response";
    column.beats[beat] = packet;
    for (const [, of, field] of signals) {
      if (of === beat && field)
        column.width = Math.max(column.width, 14 + 7 * textOf(packet, field).length);
    }
  }
  columns.forEach((column, i) => {
    const before = columns[i - 1];
    column.x = !before
      ? 10
      : before.x + before.width + (column.cycle === before.cycle + 1 ? 0 : foldWidth);
  });
  return columns;
}

function wave(
  [name, beat, field]: (typeof signals)[number],
  row: number,
  columns: Column[],
  end: number,
): Child {
  const [high, low] = [top + row * rowHeight + 3, top + (row + 1) * rowHeight - 3];
  const valid = columns.filter((column) => column.beats[beat]);
  if (!field) {
    const pulses = valid.map(({ x, width }, i) => {
      const joinsNext = valid[i + 1]?.x === x + width;
      return `H${x} V${high} H${x + width}${joinsNext ? "" : ` V${low}`}`;
    });
    return svg("path", {
      class: "level",
      "data-signal": name,
      d: `M0 ${low} ${pulses.join(" ")} H${end}`,
    });
  }
  const middle = (high + low) / 2;
  return svg(
    "g",
    { "data-signal": name },
    svg("path", { class: "quiet", d: `M0 ${middle} H${end}` }),
    valid.map(({ x, width, beats }) => {
      const text = textOf(beats[beat] as Packet, field);
      const isBad = text === "X" || (field === "status" && /^[1-9]/.test(text));
      const d = `M${x} ${middle} L${x + 3} ${high} H${x + width - 3} L${x + width} ${middle} L${x + width - 3} ${low} H${x + 3} Z`;
      return [
        svg("path", { class: isBad ? "bus bad" : "bus", d }),
        svg("text", { x: x + width / 2, y: middle + 4 }, text),
      ];
    }),
  );
}

export class Waves {
  private readonly picture = h("div", { class: "scrolls" });
  private readonly reading = h("span", { id: "wave-reading" });
  private readonly earlier = button("◀ Earlier", () => this.turnPage(-1));
  private readonly later = button("Later ▶", () => this.turnPage(1));
  private readonly placing = choice(
    [
      ["a", "Cursor A"],
      ["b", "Cursor B"],
    ],
    "a",
    () => undefined,
    { id: "wave-cursor" },
  );
  readonly element = h(
    "div",
    {},
    h(
      "div",
      { class: "columns" },
      this.earlier,
      this.later,
      labelled("A click sets", this.placing),
      this.reading,
    ),
    h(
      "div",
      { class: "waves" },
      svg(
        "svg",
        { width: labelWidth, height: top + signals.length * rowHeight },
        signals.map(([name], i) => svg("text", { x: 0, y: top + i * rowHeight + 15 }, name)),
      ),
      this.picture,
    ),
  );
  private readonly turns = new Turns();
  private readonly seen = new Map<number, number>(); // The cycle at each time
  private columns: Column[] = [];
  private position = 0;

  constructor() {
    watch(["a", "b"], () => this.draw());
  }

  /** It starts at the selected frame, or else at the first request. */
  async load(): Promise<void> {
    const isLatest = this.turns.take();
    this.seen.clear();
    const frame =
      numberIn(view.frame) ?? (await this.items("upli.cmd", 0, 1, isLatest))?.items[0]?.frame ?? 0;
    const place = await wait(
      () =>
        get<{ status: Status; position: number | null }>("locate", {
          ...this.query(shownFrames),
          by: "frame",
          at: frame,
        }),
      (answer) => answer.position !== null,
      isLatest,
    );
    if (place) await this.show(place.position ?? 0);
  }

  private query(filter: string): Parameters {
    return { file: view.file, level: "packet", filter };
  }

  private items(filter: string, from: number, count: number, isLatest: () => boolean) {
    return wait(
      () =>
        get<{ status: Status; count: number; items: Packet[] }>("items", {
          ...this.query(filter),
          from,
          count,
        }),
      (answer) => answer.count > from + count,
      isLatest,
    );
  }

  private turnPage(way: number): void {
    run(this.show(Math.max(0, this.position + (way * pageFrames * 5) / 6)));
  }

  private async show(position: number): Promise<void> {
    const answer = await this.items(shownFrames, position, pageFrames, this.turns.take());
    if (!answer) return;
    this.position = position;
    this.earlier.disabled = position === 0;
    this.later.disabled = position + pageFrames >= answer.count;
    this.columns = columnsOf(answer.items.filter((item) => valueIn(item, "cycle") !== undefined));
    this.columns.forEach(({ time, cycle }) => this.seen.set(time, cycle));
    this.draw();
    this.picture.scrollLeft = 0;
  }

  private place(time: number): void {
    change({ [this.placing.value]: String(time) });
    this.placing.value = this.placing.value === "a" ? "b" : "a";
  }

  private cursor(name: "a" | "b", height: number): Child {
    const column = this.columns.find(({ time }) => time === numberIn(view[name]));
    return (
      column &&
      svg(
        "g",
        { class: `cursor ${name}` },
        svg("path", { d: `M${column.x} 2 V${height}` }),
        svg("text", { x: column.x + (name === "a" ? 8 : 19), y: 12 }, name.toUpperCase()),
      )
    );
  }

  private draw(): void {
    const { columns } = this;
    const height = top + signals.length * rowHeight;
    const last = columns.at(-1);
    const width = last ? last.x + last.width + 10 : 0;
    const heading = ({ x, width, cycle, time }: Column, i: number) => {
      const idle = cycle - (columns[i - 1]?.cycle ?? cycle) - 1;
      return [
        idle > 0 &&
          svg("rect", {
            class: "fold",
            x: x - foldWidth + 8,
            y: top,
            width: foldWidth - 16,
            height,
          }),
        idle > 0 && svg("text", { class: "idle", x: x - foldWidth / 2, y: 12 }, `+${idle}`),
        svg("text", { class: "time", x: x + width / 2, y: top - 6 }, String(cycle % 10_000)),
        svg(
          "rect",
          {
            class: "cycle",
            x,
            y: 0,
            width,
            height,
            "data-cycle": cycle,
            onclick: () => this.place(time),
          },
          svg("title", {}, `Cycle ${cycle}, at ${duration(time)}`),
        ),
      ];
    };
    fill(
      this.picture,
      svg(
        "svg",
        { width, height, role: "img", "aria-label": "Waveform" },
        signals.map((signal, row) => wave(signal, row, columns, width)),
        columns.map(heading),
        this.cursor("a", height),
        this.cursor("b", height),
      ),
    );
    const times = cursors();
    const [from, to] = (times ?? []).map((time) => this.seen.get(time));
    this.reading.textContent = !times
      ? "Numbers above are cycles; grey bands are idle ones."
      : `A to B: ${duration(times[1] - times[0])}` +
        (from !== undefined && to !== undefined ? `, ${plural(to - from, "cycle")}` : "");
  }
}
