// The trigger as a form of steps or as text, with its diagram.
import { messageOf, post, run, Turns } from "../api";
import { button, fill, h, labelled } from "../dom";
import { ExpressionInput } from "../expression";
import { fieldSource } from "../field_source";
import { diagram, type Machine } from "./diagram";

let made = 0;

class Step {
  readonly times = h("input", {
    type: "number",
    min: 1,
    value: 1,
    "aria-label": "How many times",
    class: "short",
  });
  readonly event = new ExpressionInput(
    `step-${++made}`,
    "Event",
    "An event, such as  nak",
    () => "packet",
    () => undefined,
  );
  readonly within = h("input", { placeholder: "any time", "aria-label": "Within", class: "short" });

  text(isFirst: boolean): string {
    const [event, within] = [this.event.input.value.trim(), this.within.value.trim()];
    return (
      event &&
      `${Number(this.times.value) > 1 ? `${this.times.value} times ` : ""}${event}${within && !isFirst ? ` within ${within}` : ""}`
    );
  }
}

class TriggerEditor {
  private steps = [new Step()];
  private readonly restart = new ExpressionInput(
    "restart",
    "Restart on",
    "Nothing",
    () => "packet",
    () => undefined,
  );
  private readonly form = h("div", { class: "steps" });
  private readonly source = h("textarea", {
    id: "trigger-text",
    rows: 5,
    spellcheck: "false",
    hidden: true,
    "aria-label": "Trigger",
    placeholder: "nak then 3 times ack within 10us, or the text of a trigger file",
  });
  private readonly modes = ["Form", "Text"].map((name) =>
    button(name, () => this.showText(name === "Text")),
  );
  private readonly picture = h("div", {
    class: "picture",
    tabindex: 0,
    "aria-label": "State diagram",
  });
  readonly element = h(
    "section",
    { class: "card", oninput: () => this.changed() },
    h("header", {}, h("h2", {}, "Trigger"), h("span", { class: "switch" }, this.modes)),
    this.form,
    this.source,
    this.picture,
  );
  private readonly turns = new Turns();
  private checking = 0;
  private generated = "";
  private picked = "";

  constructor() {
    this.showSteps();
    this.showText(false);
  }

  text(): string {
    if (!this.source.hidden) return this.source.value;
    const sequence = this.steps
      .filter((step) => step.text(true))
      .map((step, i) => step.text(i === 0))
      .join(" then ");
    const restart = this.restart.input.value.trim();
    return sequence && restart ? `${sequence} restart on ${restart}` : sequence;
  }

  /** It takes the place of the last one that was set so, and follows any steps that were typed. */
  set(event: string): void {
    const step = new Step();
    step.event.set(event);
    this.steps = [
      ...this.steps.filter((one) => !["", this.picked].includes(one.text(false))),
      step,
    ];
    this.picked = event;
    this.showSteps();
    this.showText(false);
  }

  showState(name: string | null): void {
    for (const state of this.picture.querySelectorAll<SVGElement>("[data-state]"))
      state.classList.toggle("current", state.dataset.state === name);
  }

  // The form fills the text in, unless that holds something of the user's own.
  private showText(isText: boolean): void {
    if (isText && this.source.hidden && [this.generated, ""].includes(this.source.value))
      this.source.value = this.generated = this.text();
    [this.source.hidden, this.form.hidden] = [!isText, isText];
    this.modes.forEach((one, i) => one.setAttribute("aria-pressed", String(isText === (i === 1))));
    this.changed();
  }

  private showSteps(focused?: Step): void {
    const setSteps = (steps: Step[]) => (
      (this.steps = steps), this.showSteps(steps.at(-1)), this.changed()
    );
    fill(
      this.form,
      this.steps.map((step, i) =>
        h(
          "div",
          { class: "step" },
          h("b", {}, i === 0 ? "When" : "then"),
          step.times,
          "×",
          step.event.element,
          i > 0 && [
            "within",
            step.within,
            button("✕", () => setSteps(this.steps.filter((one) => one !== step)), {
              "aria-label": `Remove step ${i + 1}`,
            }),
          ],
        ),
      ),
      h(
        "div",
        { class: "step" },
        button("Add a step", () => setSteps([...this.steps, new Step()])),
        labelled("Restart on", this.restart.element),
      ),
    );
    focused?.event.input.focus();
  }

  private changed(): void {
    clearTimeout(this.checking);
    this.checking = setTimeout(() => run(this.check()), 200);
  }

  private async check(): Promise<void> {
    const [text, isLatest] = [this.text(), this.turns.take()];
    if (text.trim() === "")
      return fill(
        this.picture,
        h("p", { class: "soft" }, "Without a trigger, it records until you stop it."),
      );
    const answer = await post<Machine>("trigger", { text, ...fieldSource() }).catch(messageOf);
    if (!isLatest()) return;
    if (typeof answer === "string") return fill(this.picture, h("pre", { class: "error" }, answer));
    fill(
      this.picture,
      diagram(answer),
      answer.problems.map((text) => h("p", { class: "notice" }, text)),
      h(
        "p",
        { class: "soft" },
        "Uses ",
        Object.entries(answer.resources)
          .filter(([, { used }]) => used > 0)
          .map(([name, { used, available }]) => `${used} of ${available} ${name}`)
          .join(", "),
        ".",
      ),
    );
  }
}

export const triggerEditor = new TriggerEditor();
export const setTrigger = (event: string) => triggerEditor.set(event);
