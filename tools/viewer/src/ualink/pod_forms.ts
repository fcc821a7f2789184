// Forms that drive a pod in the program. Each is a call of the shell.
import { get, messageOf, post, run, type Parameters } from "../api";
import { form } from "../dialogs/dialog";
import { button, choice, fill, h, labelled, type Child } from "../dom";
import { view } from "../view";
import { activeFaults, outcomeText, type PodState } from "./pod_outcome";

const input = (label: string, name: string, value = "", placeholder?: string) =>
  labelled(label, h("input", { name, value, placeholder, size: Math.max(4, value.length) }));
const select = (label: string, name: string, options: (string | [string, string])[]) =>
  labelled(
    label,
    choice(options, [options[0]].flat()[0] ?? "", () => undefined, { name }),
  );

// The fields that only some choices have.
const fieldsFor: Record<string, string[]> = {
  pod_read: ["address", "size"],
  pod_write: ["address", "data"],
  pod_fetch_add: ["address", "add"],
  pod_compare_swap: ["address", "compare", "swap"],
  pod_send: ["data"],
  crc: ["count", "every"],
  lose: ["count", "every"],
  lose_credits: ["count", "every"],
  error: ["count", "status"],
  withhold_credits: ["duration"],
  slow: ["duration", "delay"],
  dead: ["duration"],
};

function showChosenFields(element: HTMLFormElement, chooser: string): void {
  const optional = new Set(Object.values(fieldsFor).flat());
  const show = () => {
    const wanted = fieldsFor[(element.elements.namedItem(chooser) as HTMLSelectElement).value];
    for (const field of element.querySelectorAll("input")) {
      field.disabled = optional.has(field.name) && !wanted?.includes(field.name);
      (field.parentElement as HTMLElement).hidden = field.disabled;
    }
  };
  element.addEventListener("change", show);
  show();
}

/** The shell starts a message with its own name for the argument. */
function withLabel(message: string, element: HTMLFormElement): string {
  return message.replace(/^\w+(?=:)/, (name) => {
    const label = element.querySelector(`[name=${name}]`)?.parentElement?.firstChild?.textContent;
    return label ? `“${label}”` : name;
  });
}

export class PodForms {
  private readonly steps = h("fieldset", { disabled: true });
  private readonly output = h("input", { name: "output", value: "pod.pcapng", size: 14 });
  private readonly outcome = h("p", { id: "pod-result", role: "status" });
  private readonly faults = h("div", { id: "pod-faults" });
  readonly element = h("div", { class: "pod-forms" });

  constructor(private readonly onRecorded: (file: string) => void) {
    const start = this.step(
      "pod_open",
      "Start a pod",
      input("Accelerators", "accelerators", "8"),
      input("Switches", "switches", "2"),
      input("Tapped port", "tap", "0"),
      select("Side", "side", ["originator", "completer"]),
      labelled("Recording", this.output),
    );
    const transaction = this.step(
      "transaction",
      "Send",
      select("Transaction", "call", [
        ["pod_read", "read"],
        ["pod_write", "write"],
        ["pod_fetch_add", "atomic add"],
        ["pod_compare_swap", "compare and swap"],
        ["pod_send", "message"],
      ]),
      input("From", "src", "0"),
      input("To", "dst", "1"),
      input("VC", "vc", "0"),
      input("Address", "address", "0x1000"),
      input("Bytes", "size", "64"),
      input("Text", "data", "four"),
      input("Add", "add", "1"),
      input("Compare", "compare", "0"),
      input("Swap", "swap", "1"),
    );
    const load = this.step(
      "pod_load",
      "Run",
      select("Load", "pattern", ["pairs", "all_to_all", "incast"]),
      select("Operation", "operation", ["write", "read", "atomic", "mixed"]),
      input("From each", "count", "100"),
      input("Incast at", "dst", "1"),
    );
    const fault = this.step(
      "pod_fault",
      "Inject",
      select(
        "Fault",
        "kind",
        Object.keys(fieldsFor).filter((kind) => !kind.startsWith("pod_")),
      ),
      input("Port", "port", "", "all"),
      input("Count", "count", "1"),
      input("Every", "every", "1"),
      input("Status", "status", "2"),
      input("Duration", "duration", "10us"),
      input("Delay", "delay", "1us"),
    );
    showChosenFields(transaction, "call");
    showChosenFields(fault, "kind");
    fill(this.steps, transaction, load, fault, this.step("pod_faults_clear", "Remove all faults"));
    fill(this.element, start, this.steps, this.outcome, this.faults);
  }

  update(): void {
    run(get<PodState>("pod").then((state) => this.show(state)));
  }

  private step(call: string, action: string, ...fields: Child[]): HTMLFormElement {
    const submit = async () => {
      const values = Object.fromEntries(new FormData(element)) as Parameters;
      const state = await post<PodState>("podstep", { call, shown: view.file, ...values }).catch(
        (error) => {
          throw new Error(withLabel(messageOf(error), element));
        },
      );
      this.onRecorded(state.output);
    };
    const element = form(submit, h("div", { class: "columns" }, fields, h("button", {}, action)));
    element.dataset.call = call;
    return element;
  }

  private show(state: PodState): void {
    const { output, free_name } = state;
    // The next pod needs a file of its own.
    if ([output, this.output.defaultValue].includes(this.output.value))
      this.output.value = this.output.defaultValue = free_name;
    const isShown = output !== "" && output === view.file;
    this.steps.disabled = !isShown;
    fill(this.faults, isShown && activeFaults(state));
    fill(
      this.outcome,
      isShown
        ? outcomeText(state)
        : view.file !== "" && "No pod of this trace is running: it has ended, or there was none. ",
      !isShown &&
        output !== "" &&
        button(`Show the pod that runs, in ${output}`, () => this.onRecorded(output)),
    );
  }
}
