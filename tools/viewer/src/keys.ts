// The shortcuts, and the help sheet that is made from them.
import { openDialog } from "./dialogs/dialog";
import { filesDialog } from "./dialogs/files";
import { notesDialog } from "./dialogs/markers";
import { optionsDialog } from "./dialogs/options";
import { h, table } from "./dom";
import type { Tab } from "./front_end";
import { changeSettings, settings } from "./settings";
import type { TraceTab } from "./trace/trace_tab";
import { change, levels, openFile, view } from "./view";

/** The keys, what they do, and the action, which gets the number of the key. Without one, a pane handles them. */
type Shortcut = [keys: string, what: string, action?: (which: number) => void];

function shortcuts(trace: TraceTab, tabs: Tab[]): Record<string, Shortcut[]> {
  const edit = (input: HTMLInputElement) => () => (input.focus(), input.select());
  return {
    Anywhere: [
      [
        tabs.map((_, i) => i + 1).join(" "),
        tabs.map(({ title }) => title).join(", "),
        (which) => change({ tab: tabs[which]?.name }),
      ],
      ["o", "Open a file", () => filesDialog("Open a trace", openFile)],
      ["c", "Markers and comment", notesDialog],
      [",", "Display options", optionsDialog],
      ["?", "This sheet", () => helpDialog(trace, tabs)],
      ["Esc", "Close, or back to the list"],
    ],
    "In the trace": [
      ["/", "Filter", edit(trace.filter.input)],
      ["f", "Find", edit(trace.finder.input)],
      ["n N", "Next or previous match", (which) => trace.find(which === 1)],
      ["g", "Go to a frame, time or marker", edit(trace.place)],
      ["t", "Go to the trigger", () => trace.goToTrigger()],
      ["e E", "Next or previous error", (which) => trace.nextError(which === 1)],
      ["] [", "Next or previous marker", (which) => trace.nextMarker(which === 1)],
      ["m", "Set a marker", () => trace.mark()],
      [
        "l L",
        "Next or previous level",
        (which) =>
          change({
            level: levels.at((levels.indexOf(view.level) + (which ? -1 : 1)) % levels.length),
          }),
      ],
      ["d", "Into the details", () => (changeSettings({ detail: true }), trace.detail.focus())],
      ["w", "Wrap long lines", () => changeSettings({ wrap: !settings.wrap })],
    ],
    "List and details": [
      ["↑ ↓", "Select a line or a field"],
      ["PgUp PgDn Home End", "Move further"],
      ["→ ←", "Show or hide a row's packets"],
      ["Enter", "Filter or trigger on a field"],
    ],
    Timeline: [
      [
        "+ - 0",
        "Zoom in, out, or to all",
        (which) => (which === 2 ? change({ zoom: "" }) : trace.timeline.zoom(which ? 2 : 0.5)),
      ],
      [
        "a b",
        "Cursor on the selected line",
        (which) => trace.timeline.setCursor(which ? "b" : "a"),
      ],
      ["x", "Remove the cursors", () => change({ a: "", b: "", between: "" })],
      ["← →", "Pan, when it has the focus"],
      ["Wheel Drag", "Zoom and pan"],
      ["Shift+drag", "Set both cursors"],
    ],
  };
}

export function helpDialog(trace: TraceTab, tabs: Tab[]): void {
  const columns = [
    { title: "Key", cell: ([keys]: Shortcut) => keys.split(" ").map((key) => h("kbd", {}, key)) },
    { title: "Does", cell: ([, what]: Shortcut) => what },
  ];
  openDialog(
    "Keyboard",
    h(
      "div",
      { class: "keys" },
      Object.entries(shortcuts(trace, tabs)).map(([title, list]) => table(title, columns, list)),
    ),
  ).classList.add("wide");
}

export function listenToKeys(trace: TraceTab, tabs: Tab[]): void {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey !== event.altKey || event.metaKey || document.querySelector("dialog[open]"))
      return;
    const target = event.target as HTMLElement;
    if (event.key === "Escape")
      return view.tab === "trace" ? trace.list.lines.focus() : target.blur();
    if (target.matches("input:not([type=checkbox]), textarea, select")) return;
    for (const [title, list] of Object.entries(shortcuts(trace, tabs))) {
      for (const [keys, , action] of title === "Anywhere" || view.tab === "trace" ? list : []) {
        const which = keys.split(" ").indexOf(event.key === "=" ? "+" : event.key);
        if (which < 0 || !action) continue;
        event.preventDefault();
        return action(which);
      }
    }
  });
}
