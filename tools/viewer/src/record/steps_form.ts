// A trigger as a form of steps.
import { button, fill, h, labelled } from "../dom";
import { ExpressionInput } from "../expression";
import { emptyStep, type Sequence, type StepValues } from "./sequence";

const expression = (id: string, label: string, placeholder: string) =>
  new ExpressionInput(
    id,
    label,
    placeholder,
    () => "packet",
    () => undefined,
  );

function stepLine(values: StepValues, number: number, remove: (() => void) | false) {
  const times = h("input", {
    inputmode: "numeric",
    value: values.times,
    "aria-label": "How many times",
    class: "short",
  });
  const event = expression(`step-${number}`, "Event", "An event, such as  nak");
  const within = h("input", {
    placeholder: "any time",
    value: values.within,
    "aria-label": "Within",
    class: "short",
  });
  event.set(values.event);
  return {
    event,
    values: (): StepValues => ({
      times: times.value.trim(),
      event: event.input.value.trim(),
      within: within.value.trim(),
    }),
    element: h(
      "div",
      { class: "step" },
      h("b", {}, number === 1 ? "When" : "then"),
      times,
      "×",
      event.element,
      "within",
      within,
      remove && button("✕", remove, { "aria-label": `Remove step ${number}` }),
    ),
  };
}

export class StepsForm {
  readonly element = h("div", { class: "steps" });
  private readonly restart = expression("restart", "Restart on", "Nothing");
  private lines: ReturnType<typeof stepLine>[] = [];

  read(): Sequence {
    return {
      steps: this.lines.map((line) => line.values()),
      restart: this.restart.input.value.trim(),
    };
  }

  show({ steps, restart }: Sequence): void {
    this.restart.set(restart);
    this.lines = steps.map((step, i) =>
      stepLine(
        step,
        i + 1,
        steps.length > 1 && (() => this.edit((all) => all.filter((_, k) => k !== i))),
      ),
    );
    fill(
      this.element,
      this.lines.map((line) => line.element),
      h(
        "div",
        { class: "step" },
        button("Add a step", () => this.edit((all) => [...all, emptyStep])),
        labelled("Restart on", this.restart.element),
      ),
    );
  }

  private edit(change: (steps: StepValues[]) => StepValues[]): void {
    const { steps, restart } = this.read();
    this.show({ steps: change(steps), restart });
    this.lines.at(-1)?.event.input.focus();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
