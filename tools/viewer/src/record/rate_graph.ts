// The link's rates during a run.
import { h, svg, type Child } from "../dom";
import { count, duration, rate } from "../format";
import type { Sample } from "./types";

const [width, height] = [600, 80];

export function rateGraph(samples: Sample[]): Child {
  const spans = samples.slice(1).map((now, i) => {
    const before = samples[i] ?? now;
    const seconds = (now.elapsed_ns - before.elapsed_ns) / 1e9;
    return {
      from: before.elapsed_ns,
      to: now.elapsed_ns,
      bits: now.bytes.map((bytes, dir) => (8 * (bytes - (before.bytes[dir] ?? 0))) / seconds),
      packets: (now.packets - before.packets) / seconds,
      hasErrors: now.errors > before.errors,
    };
  });
  const [first, last] = [spans[0], spans.at(-1)];
  if (!first || !last) return null;
  const peak = Math.max(1, ...spans.flatMap(({ bits }) => bits));
  const x = (ns: number) => (width * (ns - first.from)) / (last.to - first.from);
  const line = (dir: number) =>
    spans.map(
      ({ from, to, bits }) =>
        `${x(from)} ${height - 2 - ((height - 4) * (bits[dir] ?? 0)) / peak}H${x(to)}`,
    );
  return h(
    "figure",
    { id: "rates" },
    svg(
      "svg",
      {
        viewBox: `0 0 ${width} ${height}`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": "The link's rate over time",
      },
      spans.map(
        ({ from, to, hasErrors }) =>
          hasErrors && svg("rect", { x: x(from), width: x(to) - x(from), height }),
      ),
      [0, 1].map((dir) => svg("path", { class: `dir${dir}`, d: `M${line(dir).join("L")}` })),
    ),
    h(
      "figcaption",
      {},
      h("span", { class: "dir0" }, `━ 0▶ ${rate(last.bits[0] ?? 0)}`),
      h("span", { class: "dir1" }, `┅ ◀1 ${rate(last.bits[1] ?? 0)}`),
      h("span", {}, `${count(Math.round(last.packets))} packets/s`),
      h(
        "span",
        { class: "soft" },
        `The last ${duration(last.to - first.from)}, up to ${rate(peak)}. Errors are shaded.`,
      ),
    ),
  );
}
