// How far each account of credits was drawn down.
import { h, type Child } from "../dom";
import { count } from "../format";
import type { Account } from "./report";

function gauge({ channel, port, account, spent, peak_use, most, left }: Account): Child {
  const isKnown = most !== null && peak_use !== null;
  return h(
    "div",
    { class: "gauge", "data-account": `${channel} ${account}` },
    h("b", {}, `${channel.replace("_", " ")} · ${account}${port === 0 ? "" : ` · port ${port}`}`),
    isKnown &&
      h("meter", { max: Math.max(1, most), high: 0.99 * most, optimum: 0, value: peak_use }),
    h(
      "small",
      { class: left !== null && left < 0 ? "bad" : "soft" },
      isKnown
        ? `peak use ${count(peak_use)} of ${count(most)}, ${count(left)} left, ${count(spent)} spent`
        : peak_use === null
          ? `${count(spent)} spent; the trace does not show all returns`
          : `peak use at least ${count(peak_use)}, ${count(spent)} spent`,
    ),
  );
}

export function gauges(accounts: Account[]): Child {
  const used = accounts.filter((one) => one.spent > 0);
  return used.length === 0
    ? h("p", { class: "soft" }, "No credit was spent.")
    : h("div", { class: "gauges" }, used.map(gauge));
}
