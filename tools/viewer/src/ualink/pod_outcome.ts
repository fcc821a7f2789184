// What the pod's last step gave, and the faults that it still has.
import { h, type Child } from "../dom";
import { count, duration, plural, rate } from "../format";

interface Result {
  status?: number;
  latency_ns?: number | { mean?: number };
  data?: string;
  old?: string;
  completed?: number;
  failed?: number;
  gbps?: number;
}

export interface PodState {
  output: string;
  call: string;
  result: Result | number | null;
  notice: string;
  faults: { kind: string; port: number | null; active: boolean; struck: number }[];
  free_name: string;
}

const doneTexts: Record<string, string> = {
  pod_open: "The pod has started.",
  pod_fault: "The fault is injected.",
  pod_faults_clear: "All faults are removed.",
};

function bytesText(hex: string): string {
  const bytes = hex.match(/../g) ?? [];
  const letters = String.fromCharCode(...bytes.map((byte) => parseInt(byte, 16)));
  return bytes.join(" ") + (/^[ -~]+$/.test(letters) ? ` (“${letters}”)` : "");
}

function resultText({ status, latency_ns, data, old, completed, failed, gbps }: Result): string {
  if (typeof latency_ns !== "number")
    return `${count(completed ?? 0)} completed and ${count(failed ?? 0)} failed, at ${rate(1e9 * (gbps ?? 0))}, with a mean latency of ${duration(latency_ns?.mean ?? null)}.`;
  const value =
    data !== undefined
      ? `Value: ${bytesText(data)}. `
      : old !== undefined
        ? `Value before: ${old}. `
        : "";
  return `${status === 0 ? value || "Done. " : `It failed with status ${status}. `}Latency: ${duration(latency_ns)}.`;
}

export function outcomeText({ call, result, notice }: PodState): string {
  const text = doneTexts[call] ?? (typeof result === "object" && result ? resultText(result) : "");
  return notice === "" ? text : `${text} Note: ${notice}.`;
}

export function activeFaults({ faults }: PodState): Child {
  const active = faults.filter((fault) => fault.active);
  return [
    h("b", {}, active.length === 0 ? "No fault is active." : "Active faults"),
    h(
      "ul",
      {},
      active.map(({ kind, port, struck }) =>
        h(
          "li",
          {},
          `${kind} on ${port === null ? "all ports" : `port ${port}`}`,
          struck > 0 && `, ${plural(struck, "time")} so far`,
        ),
      ),
    ),
  ];
}
