// A pod's ports, coloured by one figure of their links.
import { choice, fill, h, labelled, table, type Child } from "../dom";
import { count, duration, percent } from "../format";
import type { LinkCounts, Pod, Port, Way } from "./report";

const figures: [keyof LinkCounts, string, (value: number) => string][] = [
  ["peak_backlog", "Peak backlog, TL flits", count],
  ["mean_wait_ns", "Mean wait", duration],
  ["utilisation", "Utilisation", percent],
  ["replays", "Replays", count],
  ["crc_errors", "CRC errors", count],
  ["tx_flits", "Flits sent", count],
  ["rx_flits", "Flits received", count],
];
const chosen = { figure: "peak_backlog" as keyof LinkCounts, way: "down" as Way };

function details(port: Port): Child {
  return table<(typeof figures)[number]>(
    `Port ${port.port}: accelerator ${port.accelerator} on switch ${port.switch}`,
    [
      { title: "", cell: ([, title]) => title },
      { title: "Up", cell: ([key, , format]) => format(port.up[key]), right: true },
      { title: "Down", cell: ([key, , format]) => format(port.down[key]), right: true },
    ],
    figures,
  );
}

export function congestion(pod: Pod | null): Child {
  if (!pod) return h("p", { class: "soft" }, "Only a recording of the pod model knows the ports.");
  const map = h("div", { class: "scrolls low" });
  const about = h("div", { id: "port" });
  const draw = () => {
    const valueOf = (port: Port) => port[chosen.way][chosen.figure];
    const format = figures.find(([key]) => key === chosen.figure)?.[2] ?? count;
    const most = Math.max(0, ...pod.ports.map(valueOf));
    const worst = pod.ports.find((port) => valueOf(port) === most);
    const tile = (port: Port) => {
      const element = h(
        "button",
        {
          type: "button",
          class: port === worst && most > 0 ? "worst" : undefined,
          "data-port": port.port,
          onclick: () => fill(about, details(port)),
        },
        h("b", {}, `A${port.accelerator}`),
        h("small", {}, format(valueOf(port))),
      );
      element.style.setProperty("--heat", `${most === 0 ? 0 : (55 * valueOf(port)) / most}%`);
      return element;
    };
    fill(
      map,
      [...new Set(pod.ports.map((port) => port.switch))].map((number) =>
        h(
          "div",
          { class: "ports" },
          h("span", {}, `Switch ${number}`),
          h("div", {}, pod.ports.filter((port) => port.switch === number).map(tile)),
        ),
      ),
    );
    fill(about, worst && details(worst));
  };
  const chooser = (key: keyof typeof chosen, options: [string, string][]) =>
    choice(options, chosen[key], (value) => (Object.assign(chosen, { [key]: value }), draw()), {
      id: `congestion-${key}`,
    });
  draw();
  return [
    h(
      "div",
      { class: "columns" },
      labelled(
        "Figure",
        chooser(
          "figure",
          figures.map(([key, title]) => [key, title]),
        ),
      ),
      labelled(
        "Way",
        chooser("way", [
          ["down", "Down from the switch"],
          ["up", "Up to it"],
        ]),
      ),
    ),
    map,
    about,
  ];
}
