// Paints the timeline's tracks.
import { count, duration, percent, rate, sum } from "../format";
import type { Facts, Timeline } from "../types";

export const margin = { left: 128, right: 10, bottom: 18 };
const linkLane = 16;
const laneColours = ["#2f7de1", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];

export const laneName = (lane: number) => (lane === linkLane ? "link" : `VL ${lane}`);
export const laneColour = (lane: number) =>
  lane === linkLane
    ? "#8b95a5"
    : lane === 15
      ? "#a855f7"
      : (laneColours[lane % laneColours.length] ?? "");

export interface Scene {
  data: Timeline;
  facts: Facts;
  from: number;
  to: number;
  onScreen: [number, number] | null;
  selected: number | null;
  cursors: [string, number | null][];
}

export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private readonly width: number;
  private readonly height: number;
  private readonly style: CSSStyleDeclaration;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly scene: Scene,
  ) {
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    this.style = getComputedStyle(canvas);
    this.pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  paint(): void {
    const strip = 16;
    const { credits, congestion } = this.scene.facts;
    const tracks = [
      this.usage.bind(this, 0),
      this.usage.bind(this, 1),
      ...(credits ? [this.credits.bind(this)] : []),
      this.latency.bind(this),
      ...(congestion ? [this.congestion.bind(this)] : []),
    ];
    const height = (this.height - margin.bottom - strip) / tracks.length;
    this.axis();
    tracks.forEach((paint, i) => paint(i * height, height));
    this.errors(tracks.length * height, strip);
    this.marks();
  }

  private colour(name: string): string {
    return this.style.getPropertyValue(`--${name}`);
  }

  private x(ns: number): number {
    return (
      margin.left +
      ((ns - this.scene.from) / (this.scene.to - this.scene.from)) *
        (this.width - margin.left - margin.right)
    );
  }

  private text(
    text: string,
    x: number,
    y: number,
    colour: string,
    align: CanvasTextAlign = "left",
  ): void {
    this.pen.fillStyle = this.colour(colour);
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  private box(colour: string, x: number, y: number, width: number, height: number): void {
    const [left, right] = [
      Math.max(x, margin.left),
      Math.min(x + width, this.width - margin.right),
    ];
    this.pen.fillStyle = colour;
    if (right > left) this.pen.fillRect(left, y, right - left, height);
  }

  private get step(): number {
    const { data } = this.scene;
    return (data.to_ns - data.from_ns) / data.errors.length;
  }

  private bar(colour: string, bin: number, y: number, height: number): void {
    const left = this.x(this.scene.data.from_ns + bin * this.step);
    this.box(
      colour,
      Math.floor(left),
      y,
      Math.max(
        1,
        Math.floor(this.x(this.scene.data.from_ns + (bin + 1) * this.step)) - Math.floor(left),
      ),
      height,
    );
  }

  private title(name: string, scale: string, top: number, height: number): void {
    this.text(name, 8, top + height / 2 - (scale ? 6 : 0), "text");
    this.text(scale, 8, top + height / 2 + 6, "soft");
    this.box(this.colour("rule"), 0, Math.round(top + height) - 1, this.width, 1);
  }

  private axis(): void {
    const { from, to } = this.scene;
    const rough = Math.max(1, ((to - from) * 130) / this.width);
    const power = 10 ** Math.floor(Math.log10(rough));
    const tick = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const [unit, name] = (
      [
        [1e9, "s"],
        [1e6, "ms"],
        [1e3, "µs"],
      ] as const
    ).find(([size]) => to >= size) ?? [1, "ns"];
    const digits = Math.max(0, Math.round(Math.log10(unit)) - Math.floor(Math.log10(tick)));
    for (let ns = Math.ceil(from / tick) * tick; ns <= to; ns += tick) {
      this.box(this.colour("rule"), Math.round(this.x(ns)), 0, 1, this.height - margin.bottom + 3);
      if (this.x(ns) < this.width - 45)
        this.text(
          `${(ns / unit).toFixed(digits)} ${name}`,
          this.x(ns),
          this.height - 7,
          "soft",
          "center",
        );
    }
  }

  private usage(dir: number, top: number, height: number): void {
    const { data } = this.scene;
    const lanes = data.directions[dir]?.lanes ?? [];
    const most = Math.max(
      1,
      ...data.errors.map((_, bin) => sum(lanes.map(({ bytes }) => bytes[bin] ?? 0))),
    );
    const [peak, speed] = [(8e9 * most) / this.step, data.link_bits_per_second[dir] ?? 0];
    // A packet counts where it starts, so a step shorter than it can hold more than the link's rate.
    const scale =
      lanes.length === 0
        ? "no traffic"
        : speed > 0
          ? `up to ${percent(Math.min(1, peak / speed))}`
          : `up to ${rate(peak)}`;
    const full = speed > 0 ? Math.min(most, (speed * this.step) / 8e9) : most;
    this.title(dir === 0 ? "Direction 0 ▶" : "Direction 1 ◀", scale, top, height);
    data.errors.forEach((_, bin) => {
      let y = top + height - 1;
      const whole = Math.max(full, sum(lanes.map(({ bytes }) => bytes[bin] ?? 0)));
      for (const { lane, bytes } of lanes) {
        const part = bytes[bin] ? Math.max(1, ((bytes[bin] ?? 0) / whole) * (height - 4)) : 0;
        this.bar(laneColour(lane), bin, (y -= part), part);
      }
    });
  }

  private credits(top: number, height: number): void {
    const known = this.scene.data.directions.flatMap(({ credit }) =>
      credit.filter((value) => value !== null),
    );
    const most = Math.max(1, ...known);
    this.title(
      "Credits: 0 ━  1 ┅",
      known.length > 0 ? `${count(Math.min(...known))} to ${count(most)}` : "not known",
      top,
      height,
    );
    this.scene.data.directions.forEach(({ credit }, dir) => {
      let held: number | null = null;
      credit.forEach((value, bin) => {
        held = value ?? held;
        const isInDash =
          dir === 0 || Math.floor(this.x(this.scene.data.from_ns + bin * this.step) / 4) % 2 === 0;
        if (held !== null && isInDash)
          this.bar(
            this.colour(`dir${dir}`),
            bin,
            top + 2 + (1 - Math.max(0, held) / most) * (height - 7),
            2,
          );
      });
    });
  }

  private latency(top: number, height: number): void {
    const values = this.scene.data.latency_ns;
    const most = Math.max(...values);
    this.title("Longest latency", most > 0 ? `up to ${duration(most)}` : "none", top, height);
    values.forEach((value, bin) => {
      const part = value > 0 ? Math.max(1, (value / most) * (height - 4)) : 0;
      this.bar(this.colour("latency"), bin, top + height - 1 - part, part);
    });
  }

  // Three rows, so that their places tell them apart as well as their colours.
  private congestion(top: number, height: number): void {
    const { data } = this.scene;
    const row = (height - 1) / 3;
    const paused = data.errors.map((_, bin) =>
      Math.max(...data.directions.map(({ paused_ns }) => paused_ns[bin] ?? 0)),
    );
    const bars = (values: number[], full: number, colour: string, line: number) =>
      values.forEach((value, bin) => {
        const part = value > 0 ? Math.max(2, Math.min(1, value / full) * (row - 2)) : 0;
        this.bar(this.colour(colour), bin, top + (line + 1) * row - part, part);
      });
    this.title("Congestion", "", top, height);
    (
      [
        ["marks", data.marks, "warn"],
        ["CNPs", data.cnps, "accent"],
        ["paused", data.pause_frames, "bad"],
      ] as const
    ).forEach(([name, values, colour], line) => {
      this.text(name, margin.left - 6, top + (line + 0.5) * row, colour, "right");
      bars(values, Math.max(...values), colour, line);
    });
    bars(paused, this.step, "bad", 2);
  }

  private errors(top: number, height: number): void {
    const { data } = this.scene;
    this.title("Errors ✖  gaps ▮", "", top, height);
    for (const [values, sign, colour] of [
      [data.gaps, "▮", "warn"],
      [data.errors, "✖", "bad"],
    ] as const) {
      let last = -Infinity;
      values.forEach((value, bin) => {
        const x = this.x(data.from_ns + (bin + 0.5) * this.step);
        if (value > 0 && x - last > 7 && x >= margin.left)
          this.text(sign, (last = x), top + height / 2, colour, "center");
      });
    }
  }

  private marks(): void {
    const { facts, onScreen, selected, cursors } = this.scene;
    const bottom = this.height - margin.bottom;
    if (onScreen)
      this.box(
        this.colour("shade"),
        this.x(onScreen[0]) - 2,
        0,
        this.x(onScreen[1]) - this.x(onScreen[0]) + 4,
        bottom,
      );
    const flag = (ns: number | null, label: string, colour: string, y: number) => {
      const x = ns === null ? -1 : Math.round(this.x(ns));
      if (x < margin.left || x > this.width - margin.right) return;
      this.box(this.colour(colour), x, 0, 1, bottom);
      const left = Math.min(x, this.width - margin.right - 15);
      if (label) this.box(this.colour(colour), left, y, 15, 14);
      this.text(label, left + 7.5, y + 7.5, "page", "center");
    };
    flag(selected, "", "text", 0);
    facts.markers.forEach(({ time_ns }) => flag(time_ns, "⚑", "accent", 15));
    facts.triggers.forEach(({ time_ns }) => flag(time_ns, "◆", "warn", 0));
    cursors.forEach(([name, ns]) => flag(ns, name, "text", 30));
  }
}
