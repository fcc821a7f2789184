// A run's figures.
import { h, table, type Child } from "../dom";
import { count, duration, percent, size, sum } from "../format";
import type { Progress, Seen, Summary } from "./types";

function bar(
  name: string,
  value: number,
  max: number,
  text = `${size(Math.min(value, max))} of ${size(max)}`,
): Child {
  return h(
    "label",
    { class: "meter" },
    h("span", {}, name),
    h("progress", { value, max: Math.max(max, 1e-9) }),
    h("span", {}, text),
  );
}

export const waitsForTrigger = ({ mode }: Progress) => mode === "event" || mode === "manual";

export function bars(progress: Progress, writtenBeforeTrigger: number): Child {
  const { written_bytes: written, window_bytes: window, before_trigger_bytes: before } = progress;
  const waits = waitsForTrigger(progress);
  return [
    waits
      ? [
          bar("Before the trigger", writtenBeforeTrigger, before),
          bar("After it", written - writtenBeforeTrigger, window - before),
        ]
      : bar("Buffer", progress.buffer_fill, 1, percent(progress.buffer_fill)),
    progress.upload_bytes > 0 &&
      waits &&
      bar("Upload", progress.uploaded_bytes, progress.upload_bytes),
    progress.share_replayed !== null &&
      bar("Replay", progress.share_replayed, 1, `${Math.floor(100 * progress.share_replayed)}%`),
    h("p", {}, `${duration(progress.elapsed_ns)} of link time`),
  ];
}

/** Each packet that was seen is in exactly one of the parts. */
function balance(counts: Progress | Summary): Child {
  const seen = sum(counts.seen.map((one) => one.packets + one.link_packets));
  const parts: [string, number][] = [
    ...Object.entries(
      "packets" in counts
        ? {
            "packets saved": counts.packets,
            "link packets saved": counts.link_packets,
            overwritten: counts.overwritten,
          }
        : { recorded: counts.recorded },
    ),
    ["dropped", counts.dropped],
    ["lost", counts.lost],
  ];
  const rest = seen - sum(parts.map(([, value]) => value));
  if (rest > 0) parts.push(["on their way", rest]);
  return h(
    "p",
    { id: "balance" },
    `${count(Math.max(seen, seen - rest))} seen = `,
    parts.map(([name, value]) => `${count(value)} ${name}`).join(" + "),
  );
}

export function statistics(counts: Progress | Summary): Child {
  const figure = (title: string, key: Exclude<keyof Seen, "link">, format = count) => ({
    title,
    right: true,
    cell: (one: Seen) => format(one[key]),
  });
  return [
    table(
      "Seen on the link",
      [
        { title: "Direction", cell: (one) => `${counts.seen.indexOf(one)}: ${one.link}` },
        figure("Packets", "packets"),
        figure("Link packets", "link_packets"),
        figure("Bytes", "bytes", size),
        figure("Errors", "errors"),
      ],
      counts.seen,
    ),
    balance(counts),
    Object.entries(counts.counters).map(([name, value]) =>
      h("p", {}, `Counter ${name} is at ${count(value)}.`),
    ),
  ];
}
