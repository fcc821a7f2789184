import { get, messageOf, run, Turns, wait, type Parameters } from "./api";
import { form } from "./dialogs/dialog";
import { copyOffer } from "./dialogs/markers";
import { button, checkbox, choice, fill, h, labelled, table, type Child } from "./dom";
import { edit, trace, watchFacts } from "./facts";
import { reports } from "./report_tables";
import type { Status } from "./types";
import { change, cursors, view, watch } from "./view";
import { inPageWords } from "./wording";

/** Shows the progress in `where` until the report is made. Null if it failed, or is not wanted any more. */
export async function fetchReport<T>(
  query: Parameters,
  where: HTMLElement,
  isWanted: () => boolean,
): Promise<{ status: Status; result: T } | null> {
  const progress = h("progress", { max: 1, "aria-label": "Reading the trace" });
  const goOn = ({ status }: { status: Status }) => {
    progress.value = status.share;
    if (isWanted() && !status.done && status.share > 0 && !progress.isConnected)
      fill(where, h("p", {}, "Reading the trace ", progress));
    return isWanted();
  };
  try {
    const answer = await wait(
      () =>
        get<{ status: Status; result: T | null }>("report", {
          file: view.file,
          card: view.card,
          ...query,
        }),
      () => false,
      goOn,
    );
    if (answer && answer.result === null) throw new Error(answer.status.error);
    return answer as { status: Status; result: T } | null;
  } catch (error) {
    if (isWanted()) fill(where, h("pre", { class: "error" }, messageOf(error)));
    return null;
  }
}

// They last, so that what is typed stays when the report is shown anew.
const qp = h("input", { id: "assign-qp", placeholder: "4/0x48", required: true });
const value = h("input", {
  id: "assign-value",
  placeholder: "srp, ipoib, none or 5/0x51",
  required: true,
  size: 26,
});

function assignments(): Child {
  return [
    table(
      "Assignments",
      [
        { title: "QP", cell: (one) => one.qp },
        { title: "Protocol", cell: (one) => one.decoder ?? one.protocol },
        { title: "Peer", cell: (one) => one.peer ?? "–" },
        {
          title: "",
          cell: (one) => button("Remove", () => run(edit("assign", { text: `${one.qp}=auto` }))),
        },
      ],
      trace.facts?.assignments ?? [],
    ),
    h("h3", {}, "Assign a protocol or a peer to a QP"),
    copyOffer(() => undefined) ||
      form(
        () => edit("assign", { text: `${qp.value}=${value.value}` }),
        h(
          "div",
          { class: "columns" },
          labelled("QP", qp),
          labelled("Protocol or peer", value),
          h("button", {}, "Save in the trace"),
        ),
      ),
  ];
}

export class ReportsTab {
  private readonly choices = Object.keys(reports).map((report) =>
    button(
      report.replace(/./, (first) => first.toUpperCase()),
      () => change({ report }),
      { "data-report": report },
    ),
  );
  private readonly range = h("span");
  private readonly rate = choice([], "", (rate) => change({ rate }), {
    id: "link-rate",
    "aria-label": "The link's rate",
  });
  private readonly dscp: HTMLInputElement = h("input", {
    id: "dscp",
    placeholder: "DSCP=priority: 26=3",
    "aria-label": "The priorities of DSCP values",
    onchange: () => change({ dscp: this.dscp.value.trim() }),
  });
  private readonly body = h("div", { class: "sheet", id: "report", tabindex: 0 });
  readonly element = h(
    "div",
    { class: "column" },
    h(
      "div",
      { class: "bar" },
      h("span", { class: "switch" }, this.choices),
      this.rate,
      this.dscp,
      this.range,
    ),
    this.body,
  );
  private readonly turns = new Turns();

  constructor(rates: string[]) {
    fill(
      this.rate,
      h("option", { value: "" }, "Rate: as the trace says"),
      rates.map((name) => h("option", {}, name)),
    );
    watch(["file", "card", "tab", "report", "between", "rate", "dscp"], () => this.update());
    watchFacts((wasEdited) => (wasEdited ? this.update() : this.showInputs()));
  }

  private showInputs(): void {
    this.rate.hidden = !["usage", "congestion", "verify"].includes(view.report);
    this.dscp.hidden = view.report !== "verify" || !trace.facts?.congestion;
  }

  update(): void {
    const isLatest = this.turns.take();
    if (view.tab !== "reports" || view.file === "") return;
    const name = view.report;
    this.choices.forEach((one) =>
      one.setAttribute("aria-pressed", String(one.dataset.report === name)),
    );
    this.showInputs();
    [this.rate.value, this.dscp.value] = [view.rate, view.dscp];
    const between = name === "verify" ? null : cursors();
    if (!this.range.contains(document.activeElement)) {
      fill(
        this.range,
        between
          ? checkbox("Only between the cursors", view.between !== "", (isOn) =>
              change({ between: isOn ? "1" : "" }),
            )
          : name !== "verify" &&
              h(
                "span",
                { class: "soft" },
                "For a part of the trace, set the cursors A and B in the timeline.",
              ),
      );
    }
    const query: Parameters =
      between && view.between ? { name, from: `${between[0]}ns`, before: between[1] } : { name };
    if (!this.rate.hidden) query.rate = view.rate;
    if (name === "verify") query.dscp = view.dscp;
    fill(this.body);
    run(
      fetchReport<never>(query, this.body, isLatest).then(
        (answer) =>
          answer &&
          fill(
            this.body,
            [answer.status.error, ...answer.status.notices].map(
              (text) => text !== "" && h("p", { class: "notice" }, `Note: ${inPageWords(text)}.`),
            ),
            reports[name]?.(answer.result),
            name === "connections" && assignments(),
          ),
      ),
    );
  }
}
