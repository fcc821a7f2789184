// A probe's channels as a waveform.
import { run } from "../api";
import { fill, h } from "../dom";
import { trace, watchFacts } from "../facts";
import { size } from "../format";
import { meaningOf } from "../front_end";
import { ownFields } from "../settings";
import { shown } from "../trace/cells";
import type { Packet, Probe } from "../types";
import { view, watch } from "../view";
import { Waves, type Bus, type Signal } from "../waves";

const longestValue = 20;

function valueOf(packet: Packet, field: string): { text: string; isBad: boolean } {
  if (field === "payload")
    return { text: size(packet.payload_bytes), isBad: packet.errors.length > 0 };
  const value = packet.fields.find(([name]) => name === field)?.[1];
  if (value === undefined) return { text: "X", isBad: true };
  const text = shown(field, value);
  const short = text.length > longestValue ? `…${text.slice(1 - longestValue)}` : text;
  return meaningOf(field, value) ?? { text: short, isBad: false };
}

function busOf({ channels, period_ps }: Probe): Bus {
  const frames = channels.map(({ name }) => name).join(" or ");
  return {
    signals: channels.flatMap(({ name, is_stream }): Signal[] => [
      [name, name],
      ...[...ownFields.keys()]
        .filter((field) => field.startsWith(`${name}.`))
        .map((field): Signal => [field, name, field]),
      ...(is_stream ? [[`${name} payload`, name, "payload"] satisfies Signal] : []),
    ]),
    frames,
    first: frames,
    // Times are whole nanoseconds, so a faster clock has several cycles in one column.
    cycleOf: (packet) => Math.round((1000 * packet.time_ns) / Math.max(period_ps, 1000)),
    channelOf: (packet) =>
      packet.fields.length > 0 && channels.some((one) => one.name === packet.name && !one.carries)
        ? packet.name
        : (channels.find((one) => one.carries && one.dir === packet.dir)?.name ?? ""),
    valueOf,
  };
}

export class WaveTab {
  private readonly waves = new Waves();
  readonly element = h("div", { class: "sheet", id: "probe-waves", tabindex: 0 });
  private shownFile: string | null = null;

  constructor() {
    watch(["file", "tab"], () => this.update());
    watchFacts(() => this.shownFile !== view.file && this.update());
  }

  update(): void {
    this.shownFile = null;
    if (view.tab !== "waveform" || !trace.facts) return fill(this.element);
    this.shownFile = view.file;
    const { probe } = trace.facts;
    if (!probe) return fill(this.element, h("p", {}, "This trace is not a probe's."));
    fill(this.element, this.waves.element);
    run(this.waves.load(busOf(probe)));
  }
}
