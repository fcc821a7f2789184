// How the recording stands, and the buttons that steer it.
import { get, pause, post, run } from "../api";
import { button, fill, h, table, type Child } from "../dom";
import { count, duration, plural, size } from "../format";
import { settings } from "../settings";
import { openFile } from "../view";
import { triggerEditor } from "./trigger_editor";

interface Seen {
  packets: number;
  link_packets: number;
  bytes: number;
  errors: number;
  link: string;
}

interface Counts {
  dropped: number;
  lost: number;
  counters: Record<string, number>;
  seen: Seen[];
}

interface Progress
  extends Counts,
    Record<
      | "elapsed_ns"
      | "triggers"
      | "recorded"
      | "written_bytes"
      | "window_bytes"
      | "before_trigger_bytes"
      | "uploaded_bytes"
      | "upload_bytes",
      number
    > {
  state: string;
  mode: string;
  sequencer_state: string | null;
  share_replayed: number | null;
}

export interface Recording {
  running: boolean;
  output: string;
  progress: Progress | null;
  summary:
    | (Counts & {
        packets: number;
        triggered: boolean;
        trigger_packet: number | null;
        overwritten: number;
      })
    | null;
  messages: string;
}

function beep(): void {
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.onended = () => void audio.close();
  tone.start();
  tone.stop(audio.currentTime + 0.2);
}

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

function statistics({ seen, dropped, lost, counters }: Counts): Child {
  const figure = (title: string, key: Exclude<keyof Seen, "link">, format = count) => ({
    title,
    right: true,
    cell: (one: Seen) => format(one[key]),
  });
  return [
    table(
      "Seen on the link",
      [
        { title: "Direction", cell: (one) => `${seen.indexOf(one)}: ${one.link}` },
        figure("Packets", "packets"),
        figure("Link packets", "link_packets"),
        figure("Bytes", "bytes", size),
        figure("Errors", "errors"),
      ],
      seen,
    ),
    h(
      "p",
      {},
      `${count(dropped)} dropped, ${count(lost)} lost`,
      Object.entries(counters).map(([name, value]) => `, counter ${name} at ${count(value)}`),
    ),
  ];
}

export class RunPanel {
  private readonly controls = {
    trigger: "Trigger by hand",
    stop: "Stop",
    cut: "Keep what is uploaded",
  };
  private readonly buttons = Object.entries(this.controls).map(([action, text]) =>
    button(text, () => run(post("record", { action })), { id: `run-${action}`, disabled: true }),
  );
  private readonly headline = h("p", { id: "run-state", role: "status" }, "Not recording.");
  private readonly body = h("div");
  readonly element = h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, "Run"), h("span", { class: "buttons" }, this.buttons)),
    this.headline,
    this.body,
  );
  private writtenBeforeTrigger = 0;
  private hasTriggered = false;

  constructor(private readonly setRunning: (isRunning: boolean) => void) {}

  /** Shows it until it ends. */
  async follow(recording: Recording): Promise<void> {
    [this.writtenBeforeTrigger, this.hasTriggered] = [0, false];
    try {
      for (; recording.running; recording = await get<Recording>("recording")) {
        this.show(recording);
        await pause(150);
      }
    } finally {
      this.setRunning(false);
    }
    this.show(recording);
    this.body.querySelector("button")?.focus();
  }

  private show({ running, output, progress, summary, messages }: Recording): void {
    const hasTriggered = summary?.triggered ?? (progress?.triggers ?? 0) > 0;
    if (hasTriggered && !this.hasTriggered && settings.beep) beep();
    this.hasTriggered = hasTriggered;
    this.setRunning(running);
    const isUploading =
      progress?.state === "idle" && progress.uploaded_bytes < progress.upload_bytes;
    [progress !== null && !isUploading, !isUploading, isUploading].forEach((isOn, i) =>
      this.buttons[i]?.toggleAttribute("disabled", !running || !isOn),
    );
    triggerEditor.showState(
      hasTriggered ? "◆ Trigger" : running ? (progress?.sequencer_state ?? null) : null,
    );

    const waits = progress?.mode === "event" || progress?.mode === "manual";
    const headline = summary
      ? `${plural(summary.packets, "packet")} saved in ${output}${hasTriggered ? ", with the trigger" : ""}.`
      : !running
        ? "The recording failed."
        : !progress
          ? "Arming…"
          : isUploading
            ? "Uploading."
            : hasTriggered
              ? "◆ Triggered."
              : waits
                ? `Waiting for the trigger${progress.sequencer_state ? `, in state ${progress.sequencer_state}` : ""}.`
                : "Recording.";
    if (this.headline.textContent !== headline) this.headline.textContent = headline;
    const counts = summary ?? progress;
    fill(
      this.body,
      messages !== "" && h("pre", { class: summary ? "notice" : "error" }, messages),
      summary &&
        button(
          "Open the recording",
          () => openFile(output, { frame: String(summary.trigger_packet ?? "") }),
          { id: "open-recording", class: "main" },
        ),
      running && progress && this.bars(progress, waits),
      counts && statistics(counts),
    );
  }

  private bars(progress: Progress, waits: boolean): Child {
    const { written_bytes: written, window_bytes: window, before_trigger_bytes: before } = progress;
    if (!this.hasTriggered) this.writtenBeforeTrigger = written;
    return [
      waits
        ? [
            bar("Before the trigger", this.writtenBeforeTrigger, before),
            bar("After it", written - this.writtenBeforeTrigger, window - before),
          ]
        : progress.mode === "snapshot" && bar("Buffer", written, window),
      progress.upload_bytes > 0 &&
        waits &&
        bar("Upload", progress.uploaded_bytes, progress.upload_bytes),
      progress.share_replayed !== null &&
        bar("Replay", progress.share_replayed, 1, `${Math.floor(100 * progress.share_replayed)}%`),
      h(
        "p",
        {},
        `${plural(progress.recorded, "packet")} in ${duration(progress.elapsed_ns)} of link time`,
      ),
    ];
  }
}
