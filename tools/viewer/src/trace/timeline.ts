import { coalesce, get, run } from "../api";
import { button, choice, clamp, fill, h } from "../dom";
import { trace, watchFacts } from "../facts";
import { count, duration, percent, plural, rate, seconds, size, sum } from "../format";
import { watchSettings } from "../settings";
import type { Timeline } from "../types";
import { change, cursors, numberIn, view, watch } from "../view";
import { laneColour, laneName, margin, Painter } from "./graphs";

const shortestSpan = 50;

export class TimelinePane {
  readonly canvas = h("canvas", {
    id: "timeline",
    tabindex: 0,
    role: "img",
    "aria-label": "Timeline. Plus and minus zoom, the arrows pan, and Enter goes to its middle.",
  });
  private readonly lanes = h("span", { class: "lanes" });
  private readonly reading = h("span", { id: "reading" });
  private readonly measure = h("output", { id: "measure" });
  readonly element = h(
    "section",
    { class: "timeline", "aria-label": "Timeline" },
    this.canvas,
    h(
      "div",
      { class: "bar" },
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("Fit", () => change({ zoom: "" })),
      this.lanes,
      this.reading,
      this.measure,
      ...["a", "b"].map((name) =>
        button(`Set ${name.toUpperCase()}`, () => this.setCursor(name), {
          title: `Put cursor ${name.toUpperCase()} on the selected line`,
        }),
      ),
    ),
  );

  private data: Timeline | undefined;
  private onScreen: [number, number] | null = null;
  private selected: number | null = null;
  private readonly load = coalesce(() => this.fetch());
  private readonly count = coalesce(() => this.fetchMeasure());

  constructor(private readonly goTo: (ns: number) => void) {
    const update = () => (this.paint(), run(this.load()));
    watch(["zoom", "vl", "card"], update);
    watch(["a", "b", "vl", "card"], () => (this.paint(), run(this.count())));
    watchFacts(
      () => (
        this.canvas.classList.toggle("congested", trace.facts?.congestion === true),
        this.showLanes(),
        update(),
        run(this.count())
      ),
    );
    watch(["vl"], () => this.showLanes());
    watchSettings(() => this.paint());
    new ResizeObserver(update).observe(this.canvas);
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.read(this.timeAt(event)));
    this.canvas.addEventListener("pointerleave", () => fill(this.reading));
    this.canvas.addEventListener("keydown", (event) => this.key(event));
  }

  showList(first: number | undefined, last: number | undefined): void {
    this.onScreen = first === undefined || last === undefined ? null : [first, last];
    this.paint();
  }

  /** It follows the selection when that leaves the picture. */
  select(ns: number | null): void {
    const [from, to] = this.span();
    const hasMoved = this.selected !== null && this.selected !== ns;
    this.selected = ns;
    if (hasMoved && ns !== null && view.zoom !== "" && (ns < from || ns > to))
      this.show(ns - (to - from) / 2, to - from);
    this.paint();
  }

  setCursor(name: string, ns = this.selected): void {
    if (ns !== null) change({ [name]: String(Math.max(0, Math.round(ns))) });
  }

  zoom(factor: number, around?: number): void {
    const [from, to] = this.span();
    around ??=
      this.selected !== null && this.selected >= from && this.selected <= to
        ? this.selected
        : (from + to) / 2;
    const length = Math.max(shortestSpan, (to - from) * factor);
    this.show(around - ((around - from) * length) / (to - from), length);
  }

  private end(): number {
    return Math.max(shortestSpan, (trace.facts?.end_ns ?? 0) + 1);
  }

  private span(): [number, number] {
    const [from, to] = view.zoom.split("-").map(numberIn);
    return from != null && to != null && to > from ? [from, to] : [0, this.end()];
  }

  private show(from: number, length: number): void {
    const start = Math.round(clamp(from, 0, this.end() - length));
    change({ zoom: length >= this.end() ? "" : `${start}-${start + Math.round(length)}` });
  }

  private plotWidth(): number {
    return this.canvas.clientWidth - margin.left - margin.right;
  }

  private timeAt(event: MouseEvent): number {
    const [from, to] = this.span();
    return from + clamp((event.offsetX - margin.left) / this.plotWidth(), 0, 1) * (to - from);
  }

  private async fetch(): Promise<void> {
    if (!trace.facts || this.plotWidth() < 10) return;
    const [from, to] = this.span();
    // With few frames, wider steps can be seen better.
    const pixels = view.zoom === "" && trace.facts.frames < 2000 ? 4 : 2;
    this.data = await get<Timeline>("timeline", {
      file: view.file,
      from,
      to,
      steps: clamp(Math.floor(this.plotWidth() / pixels), 1, Math.min(2000, to - from)),
      vl: view.vl,
      card: view.card,
    });
    // One card's link is indexed after the whole trace has been.
    if (!this.data.status.done && trace.facts?.status.done)
      setTimeout(() => (run(this.load()), run(this.count())), 200);
    this.paint();
    this.canvas.dataset.shows = `${from}-${to}`;
  }

  private paint(): void {
    if (!trace.facts) this.data = undefined;
    if (!this.data || !trace.facts) return void (this.canvas.width = 0);
    const [from, to] = this.span();
    new Painter(this.canvas, {
      data: this.data,
      facts: trace.facts,
      from,
      to,
      onScreen: this.onScreen,
      selected: this.selected,
      cursors: [
        ["A", numberIn(view.a)],
        ["B", numberIn(view.b)],
      ],
    }).paint();
  }

  private showLanes(): void {
    const lanes = trace.facts?.lanes ?? [];
    const select = this.lanes.querySelector("select");
    if (select && this.lanes.dataset.lanes === lanes.join()) return void (select.value = view.vl);
    this.lanes.dataset.lanes = lanes.join();
    const options = lanes
      .filter((lane) => lane < 16)
      .map((lane): [string, string] => [String(lane), laneName(lane)]);
    fill(
      this.lanes,
      choice([["", "All VLs"], ...options], view.vl, (vl) => change({ vl }), {
        "aria-label": "Virtual lane",
      }),
      lanes.slice(0, 5).map((lane) => {
        const swatch = h("i");
        swatch.style.background = laneColour(lane);
        return h("span", { class: "key" }, swatch, laneName(lane));
      }),
    );
  }

  private read(ns: number): void {
    const data = this.data;
    if (!data) return;
    const bin = clamp(
      Math.floor(((ns - data.from_ns) / (data.to_ns - data.from_ns)) * data.errors.length),
      0,
      data.errors.length - 1,
    );
    const parts = data.directions.flatMap(({ lanes, credit, paused_ns }, dir) => [
      ...lanes
        .filter(({ bytes }) => bytes[bin])
        .map(({ lane, bytes }) => `${dir}: ${laneName(lane)} ${size(bytes[bin] ?? 0)}`),
      ...(credit[bin] == null ? [] : [`credit ${credit[bin]}`]),
      ...(paused_ns[bin] ? [`${dir}: paused ${duration(paused_ns[bin] ?? 0)}`] : []),
    ]);
    if (data.latency_ns[bin]) parts.push(`latency ${duration(data.latency_ns[bin] ?? 0)}`);
    const counts = {
      mark: data.marks,
      CNP: data.cnps,
      "pause frame": data.pause_frames,
      error: data.errors,
      gap: data.gaps,
    };
    for (const [noun, values] of Object.entries(counts))
      if (values[bin]) parts.push(plural(values[bin] ?? 0, noun));
    fill(this.reading, [`${seconds(ns)} s`, ...parts].join(" · "));
  }

  private async fetchMeasure(): Promise<void> {
    const between = cursors();
    if (!between || !trace.facts)
      return fill(
        this.measure,
        h("span", { class: "soft" }, view.a || view.b ? "Now set the other cursor" : ""),
      );
    const [from, to] = between;
    const data =
      to > from
        ? await get<Timeline>("timeline", {
            file: view.file,
            from,
            to,
            steps: 1,
            vl: view.vl,
            card: view.card,
          })
        : undefined;
    const directions = data?.directions.map(({ lanes, packets }, dir) => {
      const bytes = sum(lanes.map((lane) => sum(lane.bytes)));
      const [bits, speed] = [(8e9 * bytes) / (to - from), data.link_bits_per_second[dir] ?? 0];
      return h(
        "span",
        {
          title: `${plural(sum(packets), "packet")}${speed > 0 ? `, ${percent(bits / speed)} of the link` : ""}`,
        },
        ` · ${dir === 0 ? "0▶" : "◀1"} ${count(bytes)} B, ${rate(bits)}`,
      );
    });
    fill(
      this.measure,
      h("b", {}, `A to B ${duration(to - from)}`),
      view.vl !== "" && ` on VL ${view.vl}`,
      directions,
    );
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    const [from, to] = this.span();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      this.show(from + (event.deltaX / this.plotWidth()) * (to - from), to - from);
    else this.zoom(2 ** clamp(event.deltaY / 200, -1, 1), this.timeAt(event));
  }

  // A click goes there, a drag pans, and a drag with Shift puts the cursors at its ends.
  private press(down: PointerEvent): void {
    const [from, to] = this.span();
    const start = this.timeAt(down);
    const dragging = new AbortController();
    let hasMoved = false;
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.addEventListener(
      "pointermove",
      (event) => {
        hasMoved ||= Math.abs(event.clientX - down.clientX) > 3;
        if (hasMoved && down.shiftKey)
          change({ a: String(Math.round(start)), b: String(Math.round(this.timeAt(event))) });
        else if (hasMoved)
          this.show(
            from - ((event.clientX - down.clientX) / this.plotWidth()) * (to - from),
            to - from,
          );
      },
      dragging,
    );
    this.canvas.addEventListener(
      "lostpointercapture",
      () => {
        dragging.abort();
        if (!hasMoved) this.goTo(start);
      },
      dragging,
    );
  }

  private key(event: KeyboardEvent): void {
    const [from, to] = this.span();
    const by = { ArrowLeft: -0.2, ArrowRight: 0.2 }[event.key];
    if (by) this.show(from + by * (to - from), to - from);
    if (event.key === "Enter") this.goTo((from + to) / 2);
    if (by) this.read(sum(this.span()) / 2);
  }
}
