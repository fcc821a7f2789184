// A run belongs to the server. This tab starts one, and shows whichever the server has.
import { coalesce, get, post, run } from "../api";
import { form, openDialog } from "../dialogs/dialog";
import { filesDialog } from "../dialogs/files";
import { button, checkbox, h, labelled } from "../dom";
import { replayed } from "../field_source";
import { say } from "../messages";
import { changeSettings, settings } from "../settings";
import { view, watch } from "../view";
import { fieldIn } from "../wording";
import { RecordForm } from "./record_form";
import { RunPanel } from "./run_panel";
import { triggerEditor } from "./trigger_editor";
import type { FormValues, Recording } from "./types";

const draftKey = "recording form";
const pollMs = 150;
const pollsBetweenIdleOnes = 6;

function newName(): string {
  const now = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  return `recording-${now.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.pcapng`;
}

export class RecordTab {
  private readonly fields = new RecordForm();
  private readonly start = h("button", { id: "start", class: "main" }, "● Record");
  private readonly panel = new RunPanel();
  readonly element = h(
    "div",
    { class: "sheet record", oninput: () => (this.isEdited = true) },
    h(
      "section",
      { class: "card" },
      h(
        "header",
        {},
        h("h2", {}, "Recording"),
        h(
          "span",
          { class: "buttons" },
          button("Load options", () =>
            filesDialog("Load options from their file, or from a trace", (file) =>
              run(this.load(file)),
            ),
          ),
          button("Save options", () => this.askWhereToSave()),
        ),
      ),
      form(
        () => this.record(),
        this.fields.element,
        h(
          "p",
          { class: "buttons" },
          this.start,
          checkbox("Beep on trigger", settings.beep, (beep) => changeSettings({ beep })),
        ),
      ),
    ),
    h("div", {}, triggerEditor.element, this.panel.element),
  );
  private readonly poll = coalesce(async () => this.show(await get<Recording>("recording")));
  private shown: Pick<Recording, "number" | "running"> = { number: 0, running: false };
  private isEdited = false; // Since the form last showed a run
  private suggested = "";

  constructor() {
    watch(["tab"], () => this.update());
    replayed.read = () => ({
      replay: this.fields.get("replay"),
      probe: this.fields.get("probe"),
      prefix: this.fields.get("prefix"),
    });
    this.keepEditsAcrossReloads();
    let polls = 0;
    // A poll that fails is simply followed by the next. Another tab may start a run at any time.
    setInterval(() => {
      if (this.shown.running || (view.tab === "record" && ++polls % pollsBetweenIdleOnes === 0))
        run(this.poll());
    }, pollMs);
    run(this.poll());
  }

  update(): void {
    if (view.tab !== "record") return;
    if (this.fields.get("replay") === "") this.fields.set("replay", view.file);
    this.suggestName();
    triggerEditor.checkSoon();
    run(this.fields.listDevices());
    run(this.poll());
  }

  private keepEditsAcrossReloads(): void {
    const draft = sessionStorage.getItem(draftKey);
    if (draft !== null) {
      const { suggested = "", ...values } = JSON.parse(draft) as FormValues & {
        suggested?: string;
      };
      this.fields.setAll(values, []);
      [this.suggested, this.isEdited] = [suggested, true];
    }
    addEventListener("pagehide", () => {
      const values = { ...this.fields.values(), suggested: this.suggested };
      if (this.isEdited) sessionStorage.setItem(draftKey, JSON.stringify(values));
      else sessionStorage.removeItem(draftKey);
    });
  }

  private show(recording: Recording): void {
    const { number, running } = this.shown;
    if (recording.number < number || (recording.number === number && !running)) return;
    if (recording.number !== number && !this.isEdited) this.takeOptionsOf(recording, number === 0);
    this.shown = recording;
    // A button that is disabled would lose the focus.
    this.start.ariaDisabled = String(recording.running);
    this.panel.show(recording);
    if (!recording.summary) this.fields.markBad(fieldIn(recording.messages));
  }

  // After a reload, the URL may have a trigger that was typed since the run.
  private takeOptionsOf({ form: values, running }: Recording, isFirstLook: boolean): void {
    this.fields.setAll(values, []);
    this.suggested = this.fields.get("output");
    if (!running) this.suggestName();
    if (!isFirstLook || view.trigger === "") triggerEditor.replace(values.when ?? "");
  }

  private suggestName(): void {
    if (this.fields.get("output") === this.suggested && !this.shown.running)
      this.fields.set("output", (this.suggested = newName()));
  }

  private values(): FormValues {
    return { ...this.fields.values(), when: triggerEditor.text() };
  }

  private async record(): Promise<void> {
    this.suggestName();
    this.fields.markBad(undefined);
    try {
      const recording = await post<Recording>("record", { ...this.values(), action: "start" });
      this.isEdited = true;
      this.show(recording);
      this.isEdited = false;
      this.panel.reveal();
    } catch (error) {
      this.fields.markBad(fieldIn((error as Error).message));
      throw error;
    }
  }

  private async load(file: string): Promise<void> {
    const { form: values, left_out } = await get<{ form: FormValues; left_out: string[] }>(
      "loadform",
      { file },
    );
    this.fields.setAll(values, ["device", "replay", "output"]);
    triggerEditor.replace(values.when ?? "");
    this.isEdited = true;
    const but = left_out.length > 0 ? `, but the form has no field for ${left_out.join(", ")}` : "";
    say(`The options of ${file} are loaded${but}.`);
  }

  private askWhereToSave(): void {
    const name = h("input", { id: "options-file", value: "options.toml", autofocus: true });
    const save = async () => {
      await post("saveform", { ...this.values(), file: name.value });
      dialog.close();
      say(`The options are saved in ${name.value}.`);
    };
    const dialog = openDialog(
      "Save the options",
      form(
        save,
        labelled("File", name),
        h("p", { class: "buttons" }, h("button", { class: "main" }, "Save")),
      ),
    );
  }
}
