import { run, Turns } from "../api";
import { fill, h, type Child } from "../dom";
import { count, duration, plural, sum } from "../format";
import { fetchReport } from "../reports_tab";
import { openFile, showFileAnew, view, watch } from "../view";
import { Waves } from "../waves";
import { inPageWords } from "../wording";
import { upli } from "./bus";
import { congestion } from "./congestion";
import { flow } from "./flow";
import { gauges } from "./gauges";
import { layers, podBars, traceBars } from "./layers";
import { PodForms } from "./pod_forms";
import type { Pod, Ualink } from "./report";

const panel = (id: string, title: string, content: Child, isWide = false) =>
  h("section", { id, class: isWide ? "wide" : undefined }, h("h2", {}, title), content);

const total = (pod: Pod, key: "crc_errors" | "replays") =>
  sum(pod.ports.map(({ up, down }) => up[key] + down[key]));

const podSummary = (pod: Pod) =>
  `A simulated pod after ${duration(pod.time_ns)}: ${count(pod.completed)} of ${count(pod.posted)} transactions completed` +
  (pod.failed > 0 ? `, and ${count(pod.failed)} failed. ` : ". ") +
  `Its links had ${plural(total(pod, "crc_errors"), "CRC error")} and ${plural(total(pod, "replays"), "replay")}. ` +
  `The tap is on the ${pod.tap_side} of port ${pod.tap_port}.`;

function reopen(file: string): void {
  if (file === view.file) showFileAnew();
  else openFile(file, { tab: "ualink" });
}

export class UalinkTab {
  private readonly waves = new Waves();
  private readonly controls = h("details", { id: "pod" }, h("summary", {}, "Pod model"));
  private readonly body = h("div", { class: "panels" });
  readonly element = h("div", { class: "sheet ualink", tabindex: 0 }, this.controls, this.body);
  private readonly turns = new Turns();
  private forms: PodForms | null = null;

  constructor() {
    watch(["file", "tab"], () => this.update());
  }

  update(): void {
    const isLatest = this.turns.take();
    if (view.tab !== "ualink") return;
    if (!this.forms) this.controls.append((this.forms = new PodForms(reopen)).element);
    this.forms.update();
    fill(this.body);
    if (view.file === "") this.controls.open = true;
    else run(this.load(isLatest));
  }

  private async load(isLatest: () => boolean): Promise<void> {
    const answer = await fetchReport<Ualink>({ name: "ualink" }, this.body, isLatest);
    if (!answer) return;
    const { pod, credits } = answer.result;
    if (!pod && credits.length === 0) {
      this.controls.open = true;
      return fill(this.body, h("p", {}, "This trace has no frames of UALink."));
    }
    const bars = pod ? podBars(pod) : await traceBars(isLatest);
    if (!isLatest()) return;
    fill(
      this.body,
      [answer.status.error, ...answer.status.notices].map(
        (text) => text !== "" && h("p", { class: "notice wide" }, `Note: ${inPageWords(text)}.`),
      ),
      pod && h("p", { id: "pod-summary", class: "wide" }, podSummary(pod)),
      panel("flow", "Packet flow", flow(answer.result)),
      panel("congestion", "Congestion", congestion(pod)),
      panel("gauges", "Credits", gauges(credits), true),
      panel("waves", "Waveform", this.waves.element, true),
      panel("layers", "Transactions by layer", layers(bars, pod), true),
    );
    await this.waves.load(upli);
  }
}
