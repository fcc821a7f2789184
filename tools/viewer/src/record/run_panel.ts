// How the server's recording stands, and the buttons that steer it.
import { messageOf, post, run, Turns } from "../api";
import { button, fill, h } from "../dom";
import { checkVersion } from "../facts";
import { plural } from "../format";
import { settings } from "../settings";
import { openFile } from "../view";
import { inPageWords, labels, type FieldName } from "../wording";
import { explain, verdict } from "./explanation";
import { rateGraph } from "./rate_graph";
import { bars, statistics, waitsForTrigger } from "./run_counts";
import { triggerEditor } from "./trigger_editor";
import type { FormValues, Progress, Recording } from "./types";

function beep(): void {
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.onended = () => void audio.close();
  tone.start();
  tone.stop(audio.currentTime + 0.2);
}

const hasTriggered = ({ summary, progress }: Recording) =>
  summary?.triggered ?? (progress?.triggers ?? 0) > 0;
const isUploading = (progress: Progress | null) =>
  progress?.state === "idle" && progress.uploaded_bytes < progress.upload_bytes;

function headlineOf(recording: Recording): string {
  const { running, output, progress, summary, missed_trigger } = recording;
  if (summary && missed_trigger) return "The trigger did not fire.";
  if (summary)
    return `${plural(summary.packets, "packet")} saved in ${output}${summary.triggered ? ", with the trigger" : ""}.`;
  if (!running) return "The recording failed.";
  if (!progress) return "Arming…";
  if (isUploading(progress)) return "Uploading.";
  if (hasTriggered(recording)) return "◆ Triggered.";
  const state = progress.sequencer_state ? `, in state ${progress.sequencer_state}` : "";
  return waitsForTrigger(progress) ? `Waiting for the trigger${state}.` : "Recording.";
}

function settingsText(form: FormValues): string {
  return (Object.keys(labels) as FieldName[])
    .filter((name) => !["", "false"].includes(form[name] ?? ""))
    .map(
      (name) =>
        `${labels[name]}: ${form[name]?.replace(/\s+/g, " ").replace(/(?<=.{200}).+/, "…")}`,
    )
    .join(" · ");
}

export class RunPanel {
  private readonly buttons = Object.entries({
    trigger: "Trigger by hand",
    stop: "Stop",
    cut: "Keep what is uploaded",
  }).map(([action, text]) =>
    button(text, () => run(post("record", { action })), { id: `run-${action}`, disabled: true }),
  );
  private readonly headline = h("p", { id: "run-state", role: "status" }, "Not recording.");
  private readonly settings = h("p", { id: "run-settings", class: "soft" });
  private readonly why = h("div", { id: "why" });
  private readonly body = h("div");
  readonly element = h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, "Run"), h("span", { class: "buttons" }, this.buttons)),
    this.headline,
    this.why,
    this.body,
    this.settings,
  );
  private readonly turns = new Turns();
  private shown: Recording | null = null;

  /** A long trigger pushes the panel off the screen. */
  reveal(): void {
    this.headline.scrollIntoView({ block: "nearest" });
  }

  show(recording: Recording): void {
    const { running, output, progress, summary, messages } = recording;
    const before = this.shown?.number === recording.number ? this.shown : null;
    this.shown = recording;
    if (before && hasTriggered(recording) && !hasTriggered(before) && settings.beep) beep();
    [
      progress !== null && !isUploading(progress),
      !isUploading(progress),
      isUploading(progress),
    ].forEach((isOn, i) => this.buttons[i]?.toggleAttribute("disabled", !running || !isOn));
    const counts = summary ?? progress;
    triggerEditor.showRun(recording.form.when ?? "", {
      hasFired: hasTriggered(recording),
      current: running && !hasTriggered(recording) ? progress?.sequencer_state : null,
      furthest_state: recording.missed_trigger ? counts?.furthest_state : null,
      state_entries: counts?.state_entries,
    });

    const headline = headlineOf(recording);
    if (this.headline.textContent !== headline) this.headline.textContent = headline;
    this.headline.classList.toggle("bad", !running && (recording.missed_trigger || !summary));
    fill(this.settings, settingsText(recording.form));
    const open = () => openFile(output, { frame: summary?.triggered ? "trigger" : "" });
    fill(
      this.body,
      messages !== "" &&
        h(
          "pre",
          { class: summary ? "notice" : "error" },
          messages.trimEnd().split("\n").map(inPageWords).join("\n"),
        ),
      summary &&
        recording.missed_trigger &&
        h("p", {}, `What the buffer held at the end is in ${output}.`),
      summary && button("Open the recording", open, { id: "open-recording", class: "main" }),
      running && progress && bars(progress, recording.written_before_trigger),
      rateGraph(recording.samples),
      counts && statistics(counts),
    );
    if (!before || before.running !== running) run(this.explainMiss(recording));
    if (before?.running && !running) run(checkVersion());
  }

  private async explainMiss({ running, missed_trigger, output, form }: Recording): Promise<void> {
    const isLatest = this.turns.take();
    fill(this.why);
    if (running || !missed_trigger || !form.when?.trim()) return;
    const found = await explain(output, form.when, isLatest).catch(messageOf);
    if (isLatest() && found)
      fill(this.why, typeof found === "string" ? found : verdict(output, found));
  }
}
