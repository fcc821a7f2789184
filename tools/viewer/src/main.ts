import { get, messageOf } from "./api";
import { filesDialog } from "./dialogs/files";
import { notesDialog } from "./dialogs/markers";
import { optionsDialog } from "./dialogs/options";
import { button, fill, h } from "./dom";
import { FabricTab } from "./fabric_tab";
import { loadFacts, trace, watchFacts } from "./facts";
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

function build(start: Start, modules: FrontEnd[]): void {
  loadFrontEnds(start.front_ends, modules);
  loadSettings(start);
  if (view.file === "" && start.file !== "") change({ file: start.file }, false);
  const traceTab = new TraceTab();
  const tabs: Tab[] = [
    { name: "trace", title: "Trace", create: () => traceTab },
    { name: "ladder", title: "Ladder", create: () => new LadderTab(() => traceTab.list.selected) },
    { name: "reports", title: "Reports", create: () => new ReportsTab(start.rates) },
    { name: "record", title: "Record", worksWithoutTrace: true, create: () => new RecordTab() },
    { name: "fabric", title: "Fabric", create: () => new FabricTab() },
    ...frontEnds.flatMap(({ tab }) => tab ?? []),
  ];
  const panes = tabs.map((tab) => tab.create());
  const open = () => filesDialog("Open a trace", openFile);
  const fileButton = button("", open, { id: "file", title: `Open a file in ${start.folder} (O)` });
  const tabButtons = tabs.map(({ name, title }, i) =>
    button(title, () => change({ tab: name }), { id: `tab-${name}`, title: `Key ${i + 1}` }),
  );
  const welcome = h("div", { id: "welcome", class: "empty" });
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
      button("Markers", notesDialog, { title: "Markers and comment (C)" }),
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
  watch(["file"], () => (say(""), loadFacts()));
  watch(["file", "tab"], enterPane);
  watchFacts(() => (showPane(), showSummary(summary)));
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
