import { get, post, run } from "../api";
import { form } from "../dialogs/dialog";
import { filesDialog } from "../dialogs/files";
import { button, checkbox, choice, fill, h, labelled } from "../dom";
import { ExpressionInput } from "../expression";
import { replayed } from "../field_source";
import { frontEnds } from "../front_end";
import { changeSettings, settings } from "../settings";
import { view, watch } from "../view";
import { RunPanel, type Recording } from "./run_panel";
import { triggerEditor } from "./trigger_editor";

interface Device {
  name: string;
  kind: string;
  description: string;
  in_use: boolean;
  firmware: string | null;
  busengine: string | null;
  links: string[] | null;
  error: string | null;
}

function newName(): string {
  const now = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  return `recording-${now.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.pcapng`;
}

export class RecordTab {
  private readonly device = choice([], "", () => this.showDevice(), { name: "device" });
  private readonly about = h("p", { id: "about-device", class: "soft" });
  private readonly replay = h("input", { name: "replay" });
  private readonly probe = h("input", { name: "probe", placeholder: "none" });
  private readonly prefix = h("input", { name: "prefix", placeholder: "as in the probe" });
  private readonly simulation = h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "joined whole" },
      labelled("File that the link carries", this.replay),
      button("Choose", () => filesDialog("Replay a file", (file) => (this.replay.value = file))),
    ),
    labelled("Probe, for a waveform", this.probe),
    labelled("Prefix of its signals", this.prefix),
    ...Object.entries({
      Protocol: ["", ...frontEnds.map(({ name }) => name)],
      Rate: ["", ...frontEnds.flatMap(({ recordRates }) => recordRates ?? [])],
      Width: ["", "4x", "1x"],
      Timing: ["keep", "packed"],
    }).map(([title, options]) =>
      labelled(
        title,
        choice(
          options.map((one): [string, string] => [one, one || "automatic"]),
          options[0] ?? "",
          () => undefined,
          { name: title.toLowerCase() },
        ),
      ),
    ),
  );
  private readonly drop = new ExpressionInput(
    "drop",
    "Leave out",
    "Nothing",
    () => "packet",
    () => undefined,
  );
  private readonly output = h("input", { name: "output" });
  private readonly start = h("button", { id: "start", class: "main" }, "● Record");
  private readonly panel = new RunPanel((isRunning) => (this.start.disabled = isRunning));
  private codes = false;
  private devices: Device[] = [];
  private suggested = "";

  private readonly form = form(
    () => this.record(),
    labelled("Device", this.device),
    this.about,
    this.simulation,
    h(
      "div",
      { class: "columns" },
      labelled(
        "Mode",
        choice([["", "automatic"], "event", "manual", "snapshot", "stream"], "", () => undefined, {
          name: "mode",
        }),
      ),
      ...(
        [
          ["Buffer", "buffer", "16MiB"],
          ["Before the trigger", "position", "50%"],
          ["Stop after packets", "count", "no limit"],
          ["Stop after time", "duration", "no limit"],
          ["Upload only", "upload", "all"],
        ] as const
      ).map(([title, name, placeholder]) => labelled(title, h("input", { name, placeholder }))),
    ),
    labelled("Leave out", this.drop.element),
    labelled("Save as", this.output),
    h(
      "p",
      { class: "buttons" },
      this.start,
      checkbox("10-bit codes", false, (isOn) => (this.codes = isOn)),
      checkbox("Beep on trigger", settings.beep, (beep) => changeSettings({ beep })),
    ),
  );

  readonly element = h(
    "div",
    { class: "sheet record" },
    h("section", { class: "card" }, h("header", {}, h("h2", {}, "Recording")), this.form),
    h("div", {}, triggerEditor.element, this.panel.element),
  );

  constructor() {
    watch(["tab"], () => this.update());
    replayed.read = () => ({
      replay: this.replay.value,
      probe: this.probe.value,
      prefix: this.prefix.value,
    });
    // The page may have been loaded again in the middle of a run.
    run(
      get<Recording>("recording").then((recording) =>
        recording.running ? this.panel.follow(recording) : undefined,
      ),
    );
  }

  update(): void {
    if (view.tab !== "record") return;
    this.replay.value ||= view.file;
    this.suggestName();
    run(
      get<{ devices: Device[] }>("devices").then(({ devices }) => {
        const chosen =
          devices.find(({ name }) => name === this.device.value) ??
          devices.find(({ kind }) => kind !== "sim" && kind !== "model") ??
          devices[0];
        this.devices = devices;
        fill(
          this.device,
          devices.map(({ name, description }) =>
            h(
              "option",
              { value: name, selected: name === chosen?.name },
              `${name}: ${description}`,
            ),
          ),
        );
        this.showDevice();
      }),
    );
  }

  private suggestName(): void {
    if (this.output.value === this.suggested) this.output.value = this.suggested = newName();
  }

  private showDevice(): void {
    const device = this.devices.find(({ name }) => name === this.device.value);
    this.simulation.hidden = device?.kind !== "sim" && device?.kind !== "model";
    const versions = device?.firmware
      ? `Firmware ${device.firmware}, BusEngine ${device.busengine}.`
      : this.simulation.hidden
        ? ""
        : "It runs in this program, and has no firmware or BusEngine image.";
    fill(
      this.about,
      versions,
      device?.links && ` Links: ${device.links.join(" and ")}.`,
      device?.in_use && " Another program is using it.",
      device?.error && ` ${device.error}`,
    );
  }

  private async record(): Promise<void> {
    this.suggestName();
    const values = Object.fromEntries(new FormData(this.form)) as Record<string, string>;
    run(
      this.panel.follow(
        await post<Recording>("record", {
          ...values,
          action: "start",
          when: triggerEditor.text(),
          drop: this.drop.input.value,
          codes: this.codes,
        }),
      ),
    );
  }
}
