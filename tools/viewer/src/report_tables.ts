// Each report's JSON as tables. docs/guide/reports.md says what the figures mean.
import { congestion, totalsText, type Totals } from "./congestion_tables";
import { button, h, table, type Child, type Column } from "./dom";
import { count, duration, hex, percent, rate, seconds, size } from "./format";
import { frameLink, frameLinks, listLink } from "./links";
import { figure, type Figures } from "./report_columns";
import type { Connection, ConnectionEnd } from "./types";
import { change } from "./view";
import { inPageWords } from "./wording";

interface Group {
  connection: number | null;
  src: string | null;
  dst: string | null;
  level: string;
  operation: string;
}

const group: Column<Group>[] = [
  {
    title: "Connection",
    cell: (row) =>
      row.connection
        ? [`${row.src} → ${row.dst}, from frame `, frameLink(row.connection)]
        : "all without one",
  },
  { title: "Operation", cell: (row) => row.operation },
];

interface Errors {
  kinds: {
    layer: string;
    kind: string;
    count: number;
    first_ns: number;
    frames: number[];
    example: string;
  }[];
  congestion: Totals;
}

function errors({ kinds, congestion }: Errors): Child {
  const signs = totalsText(congestion);
  return [
    table(
      "Errors by kind",
      [
        { title: "Layer", cell: (row) => row.layer },
        {
          title: "Kind",
          cell: (row) =>
            h(
              "b",
              {},
              row.frames.length > 0
                ? listLink(row.kind, {
                    only: `${row.layer}/${row.kind}`,
                    frame: String(row.frames[0]),
                  })
                : row.kind,
            ),
        },
        figure("Count", "count"),
        { title: "First, s", cell: (row) => seconds(row.first_ns), right: true },
        { title: "Frames", cell: (row) => frameLinks(row.frames, row.frames.length, 8) },
        { title: "For example", cell: (row) => row.example },
      ],
      kinds,
    ) || h("p", {}, signs === "" ? "✔ No errors." : "There are no errors."),
    signs !== "" &&
      h(
        "p",
        {},
        `There is congestion: ${signs}. `,
        button("Show it", () => change({ report: "congestion" })),
      ),
  ];
}

type Latency = Group &
  Figures<"count" | "min_ns" | "mean_ns" | "p99_ns" | "max_ns" | "slowest_frame" | "incomplete">;

function timing({
  operations,
  connections,
}: Record<"operations" | "connections", Latency[]>): Child {
  const figures: Column<Latency>[] = [
    figure("Count", "count"),
    figure("Min", "min_ns", duration),
    figure("Mean", "mean_ns", duration),
    figure("p99", "p99_ns", duration),
    figure("Max", "max_ns", duration),
    {
      title: "Slowest",
      cell: (row) => frameLink(row.slowest_frame, { level: row.level }),
      right: true,
    },
    figure("Incomplete", "incomplete"),
  ];
  return [
    table<Latency>(
      "Latency per operation",
      [{ title: "Level", cell: (row) => row.level }, ...group.slice(1), ...figures],
      operations,
    ) || h("p", {}, "Nothing here asks for an answer."),
    table<Latency>(
      "Latency per connection",
      [...group, ...figures],
      connections.filter((row) => row.connection),
    ),
  ];
}

interface Usage {
  directions: Figures<
    | "dir"
    | "link_bits_per_second"
    | "packets"
    | "link_packets"
    | "bytes"
    | "bits_per_second"
    | "payload_bits_per_second"
    | "utilisation"
    | "errors"
    | "bit_error_rate"
    | "bit_error_rate_below"
  >[];
  lanes: Figures<"dir" | "vl" | "packets" | "bytes" | "bits_per_second" | "utilisation">[];
  connections: (Group & Figures<"messages" | "payload_bytes" | "payload_bits_per_second">)[];
}

function usage({ directions, lanes, connections }: Usage): Child {
  const traffic = [
    figure("Packets", "packets"),
    figure("Bytes", "bytes", size),
    figure("Throughput", "bits_per_second", rate),
    figure("Utilisation", "utilisation", percent),
  ];
  return [
    table<Usage["directions"][0]>(
      "Per direction",
      [
        figure("Direction", "dir"),
        figure("Link", "link_bits_per_second", rate),
        ...traffic,
        figure("Payload", "payload_bits_per_second", rate),
        figure("Link packets", "link_packets"),
        figure("Errors", "errors"),
        {
          title: "Bit error rate",
          right: true,
          cell: (row) =>
            row.bit_error_rate_below
              ? `< ${row.bit_error_rate_below.toExponential(1)}`
              : (row.bit_error_rate?.toExponential(1) ?? "–"),
        },
      ],
      directions,
    ),
    table<Usage["lanes"][0]>(
      "Per virtual lane",
      [figure("Direction", "dir"), figure("VL", "vl"), ...traffic],
      lanes,
    ),
    table<Usage["connections"][0]>(
      "Per connection",
      [
        ...group,
        figure("Messages", "messages"),
        figure("Payload", "payload_bytes", size),
        figure("Throughput", "payload_bits_per_second", rate),
      ],
      connections,
    ),
  ];
}

type Spell = Figures<"from_frame" | "to_frame" | "from_ns" | "duration_ns">;
type Lane = Figures<
  | "dir"
  | "vl"
  | "packets"
  | "blocks"
  | "updates"
  | "longest_silence_ns"
  | "least_credit"
  | "most_credit"
  | "overruns"
  | "starvations"
  | "starved_ns"
> & { starved: Spell[] };

function credits({ lanes }: { lanes: Lane[] }): Child {
  const who = [figure("Sender", "dir"), figure("VL", "vl")];
  return [
    table<Lane>(
      "Credits, in blocks of 64 bytes",
      [
        ...who,
        figure("Packets", "packets"),
        figure("Blocks", "blocks"),
        figure("Updates", "updates"),
        figure("Longest silence", "longest_silence_ns", duration),
        figure("Least", "least_credit"),
        figure("Most", "most_credit"),
        figure("Overruns", "overruns"),
        figure("Starved", "starvations"),
        figure("For", "starved_ns", duration),
      ],
      lanes,
    ),
    lanes.every((lane) => lane.updates === 0) &&
      h("p", {}, "There are no link packets here, so the credits are not known."),
    table<Lane & Spell>(
      "When a sender was starved",
      [
        ...who,
        figure("At, s", "from_ns", (ns) => seconds(ns ?? 0)),
        figure("For", "duration_ns", duration),
        { title: "From frame", cell: (row) => frameLink(row.from_frame) },
        { title: "To frame", cell: (row) => frameLink(row.to_frame) },
      ],
      lanes.flatMap((lane) => lane.starved.map((spell) => ({ ...lane, ...spell }))),
    ),
  ];
}

export const endText = (end: ConnectionEnd) =>
  end.qp === null ? end.address : `${end.address}/${hex(end.qp)}`;

function connections({ connections }: { connections: Connection[] }): Child {
  const both = (
    title: string,
    key: "messages" | "bytes" | "retries",
    format = count,
  ): Column<Connection> => ({
    title,
    right: true,
    cell: ({ ends }) => format(ends[0][key] + ends[1][key]),
  });
  const setUp = ({ handshake, origin }: Connection) =>
    handshake
      ? (["req", "rep", "rtu", "rej"] as const).map(
          (name) =>
            handshake[name] !== null && [`${name.toUpperCase()} `, frameLink(handshake[name]), " "],
        )
      : origin;
  return (
    table<Connection>(
      "Connections",
      [
        { title: "First frame", cell: (row) => frameLink(row.connection) },
        { title: "Service", cell: (row) => row.service },
        { title: "Between", cell: (row) => row.ends.map(endText).join(" and ") },
        { title: "Set-up", cell: setUp },
        { title: "State", cell: (row) => row.state },
        { title: "Protocol", cell: (row) => row.protocol ?? "–" },
        figure("MTU", "mtu"),
        both("Messages", "messages"),
        both("Bytes", "bytes", size),
        both("Retries", "retries"),
        {
          title: "",
          cell: (row) =>
            h(
              "button",
              {
                onclick: () => change({ tab: "ladder", frame: String(row.connection), event: "" }),
              },
              "Ladder",
            ),
        },
      ],
      connections,
    ) || h("p", {}, "No connections.")
  );
}

interface Verdict {
  checks: {
    name: string;
    result: string;
    checked: number;
    failure_count: number;
    why: string | null;
    failures: { frames: number[]; message: string }[];
  }[];
}

function verify({ checks }: Verdict): Child {
  return [
    table(
      "Built-in rules",
      [
        {
          title: "Result",
          cell: ({ result }) =>
            h(
              "b",
              { class: result === "fail" ? "bad" : "" },
              { pass: "✔ pass", fail: "✖ fail" }[result] ?? result,
            ),
        },
        { title: "Rule", cell: (check) => check.name },
        figure("Checked", "checked"),
        figure("Faults", "failure_count"),
        { title: "", cell: (check) => inPageWords(check.why ?? "") },
      ],
      checks,
    ),
    checks.map((check) =>
      table(
        `Faults: ${check.name}`,
        [
          { title: "Frame", cell: (one) => frameLinks(one.frames) },
          { title: "What", cell: (one) => one.message },
        ],
        check.failures,
      ),
    ),
  ];
}

export const reports: Record<string, (result: never) => Child> = {
  errors,
  timing,
  usage,
  credits,
  connections,
  congestion,
  verify,
};
