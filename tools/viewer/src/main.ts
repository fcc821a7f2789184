import { get, messageOf, run } from "./api";
import { filesDialog } from "./dialogs/files";
import { notesDialog } from "./dialogs/markers";
import { optionsDialog } from "./dialogs/options";
import { button, choice, fill, h } from "./dom";
import { FabricTab } from "./fabric_tab";
import { checkVersion, loadFacts, trace, watchFacts } from "./facts";
import { duration, plural } from "./format";
import { frontEnds, loadFrontEnds, type FrontEnd, type Tab } from "./front_end";
import { helpDialog, listenToKeys } from "./keys";
import { LadderTab } from "./ladder_tab";
import { message, say, trouble } from "./messages";
import { RecordTab } from "./record/record_tab";
import { ReportsTab } from "./reports_tab";
import { loadSettings } from "./settings";
import "./style/base.css";
import "./style/fabric.css";
import "./style/sheets.css";
import "./style/trace.css";
import { TraceTab } from "./trace/trace_tab";
import type { Start } from "./types";
import { change, openFile, view, watch } from "./view";

function showSummary(summary: HTMLElement): void {
  const facts = trace.facts;
  if (!facts) return fill(summary);
  const { done, share, error } = facts.status;
  summary.dataset.done = String(done);
  fill(
    summary,
    !done && h("label", {}, "Indexing ", h("progress", { max: 1, value: share })),
    ` ${plural(facts.frames, "frame")} in ${duration(facts.duration_ns)} · ${plural(facts.errors, "error")} · ${plural(facts.gaps, "gap")}`,
  );
  if (error !== "") say(`${error}. What came before is shown.`, true);
}

function showCards(where: HTMLElement): void {
  const cards = trace.facts?.cards ?? [];
  if (where.contains(document.activeElement) && cards.length > 0) return;
  const options = cards.map((name, card): [string, string] => [
    String(card),
    `Card ${card}: ${name}`,
  ]);
  const label = "The card that the timeline, the reports and a trial of the trigger are about";
  fill(
    where,
    cards.length > 0 &&
      choice(options, view.card || "0", (card) => change({ card }), {
        id: "card",
        "aria-label": label,
        title: label,
      }),
  );
}

function build(start: Start, modules: FrontEnd[]): void {
  loadFrontEnds(start.front_ends, modules);
  loadSettings(start);
  if (view.file === "" && start.file !== "") change({ file: start.file }, false);
  const traceTab = new TraceTab();
  const tabs: Tab[] = [
    { name: "trace", title: "Trace", create: () => traceTab },
    { name: "ladder", title: "Ladder", create: () => new LadderTab() },
    { name: "reports", title: "Reports", create: () => new ReportsTab(start.rates) },
    { name: "record", title: "Record", worksWithoutTrace: true, create: () => new RecordTab() },
    { name: "fabric", title: "Fabric", create: () => new FabricTab() },
    ...frontEnds.flatMap(({ tab }) => tab ?? []),
  ];
  const panes = tabs.map((tab) => tab.create());
  const open = () => filesDialog("Open a trace", openFile);
  const fileButton = button("", open, { id: "file", title: `Open a file in ${start.folder} (o)` });
  const tabButtons = tabs.map(({ name, title }, i) =>
    button(title, () => change({ tab: name }), { id: `tab-${name}`, title: `Key ${i + 1}` }),
  );
  const welcome = h("div", { id: "welcome", class: "empty" });
  const cards = h("span");
  const summary = h("span", { id: "summary" });
  fill(
    document.body,
    trouble,
    h(
      "header",
      { class: "bar top" },
      h("h1", { title: `Version ${start.version}` }, "ibscope"),
      h("nav", {}, tabButtons),
      fileButton,
      cards,
      button("Markers", notesDialog, { title: "Markers and comment (c)" }),
      button("Options", optionsDialog, { title: "Display options (,)" }),
      button("Keys", () => helpDialog(traceTab, tabs), { title: "Keyboard (?)" }),
    ),
    h(
      "main",
      {},
      welcome,
      panes.map((pane) => pane.element),
    ),
    h("footer", {}, traceTab.counter, message, summary),
  );

  const showPane = () => {
    const chosen = tabs.find(({ name }) => name === view.tab);
    const hasTrace = view.file !== "" && trace.error === "";
    welcome.hidden = chosen !== undefined && (hasTrace || chosen.worksWithoutTrace === true);
    if (!welcome.hidden) {
      fill(
        welcome,
        trace.error === ""
          ? h("h2", {}, "No trace is open")
          : [h("h2", {}, "This file cannot be shown"), h("pre", { class: "error" }, trace.error)],
        h(
          "p",
          { class: "buttons" },
          button("Open a trace", open, { class: "main" }),
          button("Record one", () => change({ tab: "record" })),
        ),
      );
    }
    panes.forEach((pane, i) => (pane.element.hidden = !welcome.hidden || tabs[i] !== chosen));
    tabButtons.forEach((one, i) => one.setAttribute("aria-current", String(tabs[i] === chosen)));
    traceTab.counter.hidden = traceTab.element.hidden;
    fileButton.textContent = view.file || "Open…";
    document.title = view.file ? `${view.file} · ibscope` : "ibscope";
  };
  const enterPane = () => {
    showPane();
    document
      .querySelector<HTMLElement>(
        "main > :not([hidden]) :is(#list, .sheet[tabindex], [name=device])",
      )
      ?.focus();
  };
  let file = view.file;
  watch(["file"], () => {
    loadFacts();
    if (file !== view.file || message.classList.contains("bad")) say("");
    // A file that has only changed must not take the focus.
    (file !== view.file ? enterPane : showPane)();
    file = view.file;
  });
  watch(["tab"], enterPane);
  watch(["card"], () => showCards(cards));
  watchFacts(() => (showPane(), showSummary(summary), showCards(cards)));
  setInterval(() => document.hidden || run(checkVersion()), 1000);
  listenToKeys(traceTab, tabs);
  loadFacts();
  enterPane();
  panes.forEach((pane) => pane.update());
}

/** The bundle's entry, which CMake writes, calls this with the front ends' modules. */
export function main(modules: FrontEnd[]): void {
  get<Start>("start")
    .then((start) => build(start, modules))
    .catch((error) => fill(document.body, h("pre", { class: "empty error" }, messageOf(error))));
}
