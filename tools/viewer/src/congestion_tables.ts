// The congestion report as tables. docs/guide/congestion.md says what the figures mean.
import { h, table, type Child, type Column } from "./dom";
import { count, duration, percent, plural, rate, seconds } from "./format";
import { frameLink } from "./links";
import { figure, type Figures } from "./report_columns";

export type Totals = Record<"marks" | "cnps" | "becns" | "pause_frames", number>;

type Flow = Figures<"dir" | "packets" | "bits_per_second" | "mark_share" | "first_mark_frame"> &
  Record<"marks" | "cnps" | "becns", number> & {
    src: string;
    dst: string;
    first_cnp_frame: number | null;
    mark_to_cnp: Figures<"min_ns" | "mean_ns" | "max_ns" | "slowest_frame">;
  };
type Paused = Figures<"dir" | "priority">;
type Stalled = Figures<"longest_ns" | "first_frame">;
type Pauses = Paused &
  Stalled &
  Figures<"pauses" | "resumes" | "quanta" | "paused_ns" | "paused_share" | "remaining_ns"> & {
    dir_is_guess: boolean;
  };
type Storm = Paused & Figures<"from_ns" | "duration_ns" | "pauses" | "from_frame" | "to_frame">;
type Starved = Stalled & Figures<"dir" | "vl" | "starvations" | "starved_ns" | "starved_share">;

interface Congestion extends Totals {
  flows: Flow[];
  pauses: Pauses[];
  storm_threshold_ns: number;
  storms: Storm[];
  starved: Starved[];
}

/** As in "3 marks, 2 CNPs". Empty if there is no congestion. */
export function totalsText({ marks, cnps, becns, pause_frames }: Totals): string {
  return Object.entries({ mark: marks, CNP: cnps, BECN: becns, "pause frame": pause_frames })
    .filter(([, number]) => number > 0)
    .map(([noun, number]) => plural(number, noun))
    .join(", ");
}

function link<K extends string>(title: string, key: K): Column<Figures<K>> {
  return { title, cell: (row) => frameLink(row[key]), right: true };
}

const paused: Column<Paused>[] = [
  figure("Direction", "dir"),
  figure("Priority", "priority", (priority) => String(priority ?? "all")),
];
const stalled: Column<Stalled>[] = [
  figure("Longest", "longest_ns", duration),
  link("First frame", "first_frame"),
];

function flowsTable({ flows, becns }: Congestion): Child {
  const delay = (title: string, key: keyof Flow["mark_to_cnp"]): Column<Flow> => ({
    title,
    cell: (row) => duration(row.mark_to_cnp[key]),
    right: true,
  });
  return table<Flow>(
    "Flows",
    [
      { title: "Flow", cell: (row) => `${row.src} → ${row.dst}` },
      figure("Direction", "dir"),
      figure("Packets", "packets"),
      figure("Rate", "bits_per_second", rate),
      figure("Marks", "marks"),
      figure("Marked", "mark_share", percent),
      link("First mark", "first_mark_frame"),
      {
        title: becns > 0 ? "CNPs, BECNs" : "CNPs",
        cell: (row) => count(row.cnps + row.becns),
        right: true,
      },
      link("First CNP", "first_cnp_frame"),
      delay("Mark to CNP: min", "min_ns"),
      delay("Mean", "mean_ns"),
      delay("Max", "max_ns"),
      { title: "Slowest", cell: (row) => frameLink(row.mark_to_cnp.slowest_frame), right: true },
    ],
    flows,
  );
}

function pauseTables({ pauses, storms, storm_threshold_ns }: Congestion): Child {
  return [
    table<Pauses>(
      "Who was paused",
      [
        ...paused,
        figure("Pauses", "pauses"),
        figure("Resumes", "resumes"),
        figure("Quanta", "quanta"),
        figure("Time paused", "paused_ns", duration),
        figure("Share", "paused_share", percent),
        ...stalled,
        figure("Left at the end", "remaining_ns", (ns) => duration(ns || null)),
      ],
      pauses,
    ),
    pauses.some((one) => one.dir_is_guess) &&
      h("p", {}, "The capture does not show which way some pause frames went, so that is a guess."),
    pauses.some((one) => one.paused_ns === null) &&
      h(
        "p",
        {},
        "The trace does not say how fast the link is. For times and storms, choose its rate.",
      ),
    table<Storm>(
      `Pause storms: renewed for ${duration(storm_threshold_ns)} or more`,
      [
        ...paused,
        figure("At, s", "from_ns", (ns) => seconds(ns ?? 0)),
        figure("For", "duration_ns", duration),
        figure("Pauses", "pauses"),
        link("From frame", "from_frame"),
        link("To frame", "to_frame"),
      ],
      storms,
    ),
  ];
}

export function congestion(report: Congestion): Child {
  return [
    h("p", {}, `${totalsText(report) || "No marks, CNPs or pause frames"}.`),
    pauseTables(report),
    table<Starved>(
      "Who was starved of credit",
      [
        figure("Direction", "dir"),
        figure("VL", "vl"),
        figure("Times", "starvations"),
        figure("For", "starved_ns", duration),
        figure("Share", "starved_share", percent),
        ...stalled,
      ],
      report.starved,
    ),
    flowsTable(report),
  ];
}
