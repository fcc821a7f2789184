// A bus's signals, rebuilt from the trace's frames. Idle cycles are folded away.
import { get, run, Turns, wait, type Parameters } from "./api";
import { button, choice, fill, h, labelled, svg, type Child } from "./dom";
import { duration, plural } from "./format";
import "./style/waves.css";
import type { Packet, Status } from "./types";
import { change, cursors, numberIn, view, watch } from "./view";

/** Without a field, it is the channel's valid bit. */
export type Signal = [name: string, channel: string, field?: string];

export interface Bus {
  signals: Signal[];
  /** The filter for the frames that are drawn, and for the one to start at. */
  frames: string;
  first: string;
  cycleOf(packet: Packet): number | undefined;
  channelOf(packet: Packet): string;
  valueOf(packet: Packet, field: string): { text: string; isBad: boolean };
}

interface Column {
  cycle: number;
  time: number;
  beats: Map<string, Packet>;
  x: number;
  width: number;
}

const pageFrames = 180;
const [leastLabelWidth, foldWidth, rowHeight, top] = [110, 46, 22, 34];

function columnsOf(bus: Bus, packets: Packet[]): Column[] {
  const columns: Column[] = [];
  for (const packet of packets) {
    const cycle = bus.cycleOf(packet);
    if (cycle === undefined) continue;
    if (columns.at(-1)?.cycle !== cycle)
      columns.push({ cycle, time: packet.time_ns, beats: new Map(), x: 0, width: 34 });
    const column = columns.at(-1) as Column;
    const channel = bus.channelOf(packet);
    column.beats.set(channel, packet);
    for (const [, of, field] of bus.signals) {
      if (of === channel && field)
        column.width = Math.max(column.width, 14 + 7 * bus.valueOf(packet, field).text.length);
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
  bus: Bus,
  [name, channel, field]: Signal,
  row: number,
  columns: Column[],
  end: number,
): Child {
  const [high, low] = [top + row * rowHeight + 3, top + (row + 1) * rowHeight - 3];
  const valid = columns.filter((column) => column.beats.has(channel));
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
      const { text, isBad } = bus.valueOf(beats.get(channel) as Packet, field);
      const d = `M${x} ${middle} L${x + 3} ${high} H${x + width - 3} L${x + width} ${middle} L${x + width - 3} ${low} H${x + 3} Z`;
      return [
        svg("path", { class: isBad ? "bus bad" : "bus", d }),
        svg("text", { x: x + width / 2, y: middle + 4 }, text),
      ];
    }),
  );
}

export class Waves {
  private readonly labels = h("div", { class: "labels" });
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
    h("div", { class: "waves" }, this.labels, this.picture),
  );
  private readonly turns = new Turns();
  private readonly seen = new Map<number, number>(); // The cycle at each time
  private columns: Column[] = [];
  private position = 0;
  private bus: Bus | null = null;

  constructor() {
    watch(["a", "b"], () => this.draw());
  }

  /** It starts at the selected frame, or else at the bus's first. */
  async load(bus: Bus): Promise<void> {
    this.bus = bus;
    const isLatest = this.turns.take();
    this.seen.clear();
    const frame =
      numberIn(view.frame) ?? (await this.items(bus.first, 0, 1, isLatest))?.items[0]?.frame ?? 0;
    const place = await wait(
      () =>
        get<{ status: Status; position: number | null }>("locate", {
          ...this.query(bus.frames),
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
    const { bus } = this;
    if (!bus) return;
    const answer = await this.items(bus.frames, position, pageFrames, this.turns.take());
    if (!answer) return;
    this.position = position;
    this.earlier.disabled = position === 0;
    this.later.disabled = position + pageFrames >= answer.count;
    this.columns = columnsOf(bus, answer.items);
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
    const { bus, columns } = this;
    if (!bus) return;
    const { signals } = bus;
    const height = top + signals.length * rowHeight;
    fill(
      this.labels,
      svg(
        "svg",
        { width: Math.max(leastLabelWidth, ...signals.map(([name]) => 8 * name.length)), height },
        signals.map(([name], i) => svg("text", { x: 0, y: top + i * rowHeight + 15 }, name)),
      ),
    );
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
        signals.map((signal, row) => wave(bus, signal, row, columns, width)),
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
