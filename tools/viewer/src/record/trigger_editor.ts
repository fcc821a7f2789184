// The trigger, with its diagram. It is one text, which the form of steps shows and edits.
import { messageOf, post, run, Turns } from "../api";
import { button, checkbox, fill, h } from "../dom";
import { fieldSource } from "../field_source";
import { say } from "../messages";
import { change, view, watch } from "../view";
import { diagram, markDiagram, type Machine, type Marks } from "./diagram";
import { explain, stepsTable, verdict } from "./explanation";
import { emptyStep, problemOf, sequenceOf, textOf } from "./sequence";
import { StepsForm } from "./steps_form";

class TriggerEditor {
  private readonly form = new StepsForm();
  private readonly source = h("textarea", {
    id: "trigger-text",
    rows: 5,
    spellcheck: "false",
    "aria-label": "Trigger",
    placeholder: "nak then 3 times ack within 10us, or the text of a trigger file",
  });
  private readonly modes = ["Form", "Text"].map((name) =>
    button(name, () => this.show(name === "Text")),
  );
  private readonly undo = button("Back to the earlier trigger", () => this.replace(this.earlier), {
    hidden: true,
  });
  private readonly picture = h("div", {
    class: "picture",
    tabindex: 0,
    "aria-label": "State diagram",
  });
  private readonly trying = h("span");
  private readonly trial = h("div", { id: "trial" });
  readonly element = h(
    "section",
    { class: "card", id: "trigger" },
    h(
      "header",
      {},
      h("h2", {}, "Trigger"),
      h(
        "span",
        { class: "buttons" },
        this.undo,
        this.trying,
        h("span", { class: "switch" }, this.modes),
      ),
    ),
    this.form.element,
    this.source,
    this.picture,
    this.trial,
  );
  private readonly turns = new Turns();
  private checking = 0;
  private problem = ""; // Why the form has no text that means the same
  private earlier = "";
  private picked = "";
  private ofRun: [text: string, marks: Marks] | null = null;
  private ofTrial: Marks | null = null;

  constructor() {
    this.source.value = view.trigger;
    this.show(false);
    this.source.addEventListener("input", () => this.changed());
    this.form.element.addEventListener("input", () => this.takeForm());
    watch(["file", "tab", "trying", "card"], () => this.checkSoon());
    watch(["trigger"], () => view.trigger !== this.source.value && this.set(view.trigger));
  }

  /** Throws if the form is not a trigger yet. */
  text(): string {
    if (this.problem !== "") throw new Error(`--when: ${this.problem}`);
    return this.source.value;
  }

  set(text: string): void {
    [this.source.value, this.problem] = [text, ""];
    this.show(this.form.element.hidden && sequenceOf(text) === null);
    this.changed();
  }

  /** The same, with a way back. */
  replace(text: string): void {
    this.earlier = this.source.value;
    this.undo.hidden = this.earlier === "" || this.earlier === text;
    this.set(text);
  }

  /** It takes the place of the last one that was added so, and follows any steps that were typed. */
  addStep(event: string): void {
    const { steps = [], restart = "" } =
      (this.form.element.hidden ? sequenceOf(this.source.value) : this.form.read()) ?? {};
    const typed = steps.filter((step) => !["", this.picked].includes(step.event));
    this.picked = event;
    this.replace(textOf({ steps: [...typed, { ...emptyStep, event }], restart: "" }));
    if (restart !== "") say(`The trigger no longer restarts on ${restart}.`);
  }

  /** The marks hold only for as long as the trigger is that run's. */
  showRun(text: string, marks: Marks): void {
    this.ofRun = [text, marks];
    this.mark();
  }

  private mark(): void {
    const ofRun = this.ofRun?.[0] === this.source.value ? this.ofRun[1] : null;
    markDiagram(this.picture, (ofRun?.current ? ofRun : (this.ofTrial ?? ofRun)) ?? {});
  }

  private show(wantsText: boolean): void {
    const sequence = sequenceOf(this.source.value);
    const isText = this.problem === "" && (wantsText || !sequence);
    if (sequence && !isText && this.problem === "") this.form.show(sequence);
    [this.source.hidden, this.form.element.hidden] = [!isText, isText];
    this.modes.forEach((one, i) => one.setAttribute("aria-pressed", String(isText === (i === 1))));
    this.showModes();
  }

  private showModes(): void {
    const obstacles = [
      this.source.hidden || sequenceOf(this.source.value)
        ? ""
        : "The form can show only one line of steps.",
      this.problem,
    ];
    this.modes.forEach(
      (one, i) => ([one.disabled, one.title] = [obstacles[i] !== "", obstacles[i] ?? ""]),
    );
  }

  private takeForm(): void {
    const sequence = this.form.read();
    this.problem = problemOf(sequence);
    if (this.problem === "") this.source.value = textOf(sequence);
    this.changed();
  }

  private changed(): void {
    this.showModes();
    change({ trigger: this.source.value });
    this.checkSoon();
  }

  checkSoon(): void {
    const isLatest = this.turns.take();
    clearTimeout(this.checking);
    if (view.tab !== "record") return;
    if (!this.trying.contains(document.activeElement))
      fill(
        this.trying,
        view.file !== "" &&
          checkbox("Try on this trace", view.trying !== "", (isOn) =>
            change({ trying: isOn ? "1" : "" }),
          ),
      );
    this.checking = setTimeout(() => run(this.check(isLatest)), 200);
  }

  private async check(isLatest: () => boolean): Promise<void> {
    const text = this.source.value;
    const answer =
      this.problem ||
      (text.trim() &&
        (await post<Machine>("trigger", { text, ...fieldSource() }).catch(messageOf)));
    if (!isLatest()) return;
    this.ofTrial = null;
    fill(this.trial);
    if (answer === "")
      return fill(
        this.picture,
        h(
          "p",
          { class: "soft" },
          "Without a trigger, it records until you stop it, or until a replay ends.",
        ),
      );
    if (typeof answer === "string") return fill(this.picture, h("pre", { class: "error" }, answer));
    const used = Object.entries(answer.resources)
      .filter(([, { used }]) => used > 0)
      .map(([name, { used, available }]) => `${used} of ${available} ${name}`);
    fill(
      this.picture,
      diagram(answer),
      answer.problems.map((problem) => h("p", { class: "notice" }, problem)),
      h("p", { class: "soft" }, `Uses ${used.join(", ")}.`),
    );
    this.mark();
    if (view.trying !== "" && view.file !== "") await this.tryOn(view.file, text, isLatest);
  }

  private async tryOn(file: string, text: string, isLatest: () => boolean): Promise<void> {
    fill(this.trial, h("p", { class: "soft" }, `Trying it on ${file}…`));
    const found = await explain(file, text, isLatest).catch(messageOf);
    if (!isLatest() || found === null) return;
    if (typeof found === "string") return fill(this.trial, h("pre", { class: "error" }, found));
    this.ofTrial = found.outcome.triggered ? { hasFired: true } : found.outcome;
    this.mark();
    fill(
      this.trial,
      h("h3", {}, `On ${file}`),
      verdict(file, found),
      h("div", { class: "scrolls" }, stepsTable(file, found)),
    );
  }
}

export const triggerEditor = new TriggerEditor();
