// Who sends to whom: the links of a pod, or else the requests that passed the tap.
import { h, svg, table, type Child } from "../dom";
import { count, duration, plural, rate } from "../format";
import type { Flow, Pod, Ualink } from "./report";

interface Edge {
  top: number;
  bottom: number;
  amount: number;
  way: string;
  title: string;
}

const step = 46;
const height = 190;

function drawing(tops: string[], bottoms: string[], edges: Edge[], tapped = -1): Child {
  const width = Math.max(420, step * Math.max(tops.length, bottoms.length));
  const x = (index: number, row: string[]) => ((index + 0.5) * width) / row.length;
  const most = Math.max(1, ...edges.map((edge) => edge.amount));
  const line = ({ top, bottom, amount, way, title }: Edge) => {
    const shift = way === "up" ? -5 : 5;
    const [from, to] = [x(top, tops) + shift, x(bottom, bottoms) + shift];
    return svg(
      "path",
      {
        class: `edge ${way}${amount === 0 ? " idle" : ""}`,
        d: `M${from} 28 C${from} ${height / 2} ${to} ${height / 2} ${to} ${height - 28}`,
        "stroke-width": 1 + (7 * amount) / most,
      },
      svg("title", {}, title),
    );
  };
  const nodes = (row: string[], y: number, half: number, marked: number) =>
    row.map((name, i) =>
      svg(
        "g",
        { class: i === marked ? "node tapped" : "node" },
        svg("rect", { x: x(i, row) - half, y, width: 2 * half, height: 26, rx: 5 }),
        svg("text", { x: x(i, row), y: y + 17 }, name),
      ),
    );
  return h(
    "div",
    { class: "scrolls" },
    svg(
      "svg",
      {
        width,
        viewBox: `0 0 ${width} ${height}`,
        class: width < 1000 ? "fits" : undefined,
        role: "img",
        "aria-label": "Packet flow",
      },
      edges.map(line),
      nodes(tops, 2, tops.length > 4 ? 20 : 40, -1),
      nodes(bottoms, height - 28, 20, tapped),
    ),
  );
}

function podFlow({ ports, tap_port }: Pod): Child {
  const names = (key: "switch" | "accelerator", prefix: string) =>
    [...new Set(ports.map((port) => port[key]))].map((number) => `${prefix}${number}`);
  const edges = ports.flatMap((port) =>
    (["up", "down"] as const).map((way) => ({
      top: port.switch,
      bottom: port.accelerator,
      amount: port[way].messages,
      way,
      title: `Port ${port.port} ${way}: ${plural(port[way].messages, "message")}`,
    })),
  );
  return [
    drawing(
      names("switch", "Switch "),
      names("accelerator", "A"),
      edges,
      ports[tap_port]?.accelerator,
    ),
    h(
      "p",
      { class: "soft" },
      "Messages ",
      h("b", { class: "up" }, "up to a switch"),
      " and ",
      h("b", { class: "down" }, "down from it"),
      `. The widest line has ${count(Math.max(0, ...edges.map((edge) => edge.amount)))}.`,
    ),
  ];
}

const name = (number: number | null) => (number === null ? "?" : `A${number}`);

function tapFlow(all: Flow[]): Child {
  const flows = all.slice(0, 500);
  const [tops, bottoms] = (["src", "dst"] as const).map((end) => [
    ...new Set(flows.map((flow) => name(flow[end]))),
  ]) as [string[], string[]];
  const edges = flows.map((flow) => ({
    top: tops.indexOf(name(flow.src)),
    bottom: bottoms.indexOf(name(flow.dst)),
    amount: flow.transactions,
    way: "down",
    title: `${name(flow.src)} to ${name(flow.dst)}: ${plural(flow.transactions, "request")}`,
  }));
  return [
    drawing(tops, bottoms, edges),
    h("p", { class: "soft" }, "Requests, from top to bottom. One interface shows no switches."),
  ];
}

export function flow({ pod, flows }: Ualink): Child {
  return [
    pod ? podFlow(pod) : tapFlow(flows),
    h(
      "div",
      { class: "scrolls low" },
      table<Flow>(
        "At the tap",
        [
          { title: "Flow", cell: (one) => `${name(one.src)}\u00a0→\u00a0${name(one.dst)}` },
          { title: "Requests", cell: (one) => count(one.transactions), right: true },
          { title: "Completed", cell: (one) => count(one.completed), right: true },
          { title: "Failed", cell: (one) => count(one.failed), right: true },
          { title: "Unknown", cell: (one) => count(one.unknown), right: true },
          { title: "Throughput", cell: (one) => rate(one.bits_per_second), right: true },
          { title: "Mean latency", cell: (one) => duration(one.mean_ns), right: true },
        ],
        flows,
      ),
    ),
  ];
}
