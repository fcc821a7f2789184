// Transactions over time, each split into the layers that it passed.
import { get, wait } from "../api";
import { checkbox, fill, h, svg, type Child } from "../dom";
import { duration } from "../format";
import type { Row, Status } from "../types";
import { view } from "../view";
import type { Pod } from "./report";

export interface Bar {
  title: string;
  spans: { layer: string; from: number; to: number }[];
}

const mostBars = 24;
const titles: Record<string, string> = {
  upli: "UPLI",
  tl: "TL",
  dl: "DL",
  pcs: "PCS",
  switch: "Switch",
  memory: "Memory",
};
const hidden = new Set<string>();
let aligns = false;

export function podBars({ recent, stages }: Pod): Bar[] {
  return recent.slice(-mostBars).map(({ operation, src, dst, tag, status, marks_ns }) => ({
    title: `${status === 0 ? "" : "✖ "}${operation} A${src}→A${dst} #${tag}`,
    spans: stages.map((layer, i) => ({ layer, from: marks_ns[i] ?? 0, to: marks_ns[i + 1] ?? 0 })),
  }));
}

/** An interface alone shows only when each began and ended. */
export async function traceBars(isWanted: () => boolean): Promise<Bar[]> {
  const query = { file: view.file, level: "transport", from: 0, count: mostBars };
  const answer = await wait(
    () => get<{ status: Status; items: Row[] }>("items", query),
    ({ items }) => items.length === mostBars,
    isWanted,
  );
  return (answer?.items ?? []).flatMap(({ operation, frame, time_ns, latency_ns }) =>
    latency_ns === null
      ? []
      : {
          title: `${operation}, frame ${frame}`,
          spans: [{ layer: "upli", from: time_ns, to: time_ns + latency_ns }],
        },
  );
}

function chart(bars: Bar[]): Child {
  const [left, width, rowHeight] = [190, 960, 17];
  const startOf = (bar: Bar) => bar.spans[0]?.from ?? 0;
  const first = Math.min(...bars.map(startOf));
  const originOf = (bar: Bar) => (aligns ? startOf(bar) : first);
  const length = Math.max(1, ...bars.map((bar) => (bar.spans.at(-1)?.to ?? 0) - originOf(bar)));
  const height = bars.length * rowHeight + 20;
  const row = (bar: Bar, i: number) => {
    const x = (time: number) => left + (width * (time - originOf(bar))) / length;
    const y = i * rowHeight;
    return [
      svg("text", { x: 0, y: y + 12 }, bar.title),
      svg("path", {
        class: "quiet",
        d: `M${x(startOf(bar))} ${y + 8} H${x(bar.spans.at(-1)?.to ?? 0)}`,
      }),
      bar.spans
        .filter(({ layer, from, to }) => !hidden.has(layer) && to > from)
        .map(({ layer, from, to }) =>
          svg(
            "rect",
            { "data-layer": layer, x: x(from), y: y + 2, width: x(to) - x(from), height: 12 },
            svg("title", {}, `${titles[layer] ?? layer}: ${duration(to - from)}`),
          ),
        ),
    ];
  };
  return svg(
    "svg",
    {
      viewBox: `0 0 ${left + width + 40} ${height}`,
      width: left + width + 40,
      role: "img",
      "aria-label": "Transactions",
    },
    bars.map(row),
    [0, 1, 2, 3, 4].map((i) =>
      svg(
        "text",
        { class: "time", x: left + (width * i) / 4, y: height - 4 },
        duration((length * i) / 4),
      ),
    ),
  );
}

export function layers(bars: Bar[], pod: Pod | null): Child {
  if (bars.length === 0) return h("p", { class: "soft" }, "No transaction was answered here.");
  const picture = h("div", { class: "scrolls" }, chart(bars));
  const filter = (layer: string, mean?: number) => {
    const text = `${titles[layer] ?? layer}${mean === undefined ? "" : ` ${duration(mean)}`}`;
    const box = checkbox(text, !hidden.has(layer), (isOn) => {
      hidden[isOn ? "delete" : "add"](layer);
      fill(picture, chart(bars));
    });
    box.dataset.layer = layer;
    return box;
  };
  return [
    h(
      "div",
      { class: "columns" },
      pod ? pod.layers.map(({ layer, mean_ns }) => filter(layer, mean_ns)) : filter("upli"),
      checkbox("Align their starts", aligns, (isOn) => {
        aligns = isOn;
        fill(picture, chart(bars));
      }),
    ),
    picture,
    h(
      "p",
      { class: "soft" },
      pod
        ? `The last ${bars.length} that passed the tap. The times beside the layers are means over the whole pod.`
        : `The first ${bars.length} that were answered. One interface shows no other layers.`,
    ),
  ];
}
