// The list, with the bar above it, the timeline and the detail pane.
import { get, run } from "../api";
import { fieldMenu } from "../dialogs/field_menu";
import { markerDialog } from "../dialogs/markers";
import { button, choice, fill, h } from "../dom";
import { ExpressionInput } from "../expression";
import { trace, watchFacts } from "../facts";
import { count, parseTime, percent, plural } from "../format";
import { say } from "../messages";
import { hiddenKinds, settings, watchSettings } from "../settings";
import type { Item, Mark, Place, Status } from "../types";
import { change, levels, numberIn, view, watch } from "../view";
import { Detail } from "./detail";
import { listQuery, TraceList } from "./list";
import { TimelinePane } from "./timeline";

const levelTitles = ["Packets", "Transport", "MADs", "SA", "SRP", "SCSI"];

export class TraceTab {
  readonly counter = h("span", { id: "count" });
  readonly timeline = new TimelinePane((ns) => run(this.list.goTo("time", ns)));
  readonly detail = new Detail((...picked) => this.picked(...picked));
  readonly list: TraceList = new TraceList({
    selected: (item) => this.selected(item),
    shown: (items, total, status) => this.shown(items, total, status),
    picked: (...picked) => this.picked(...picked),
  });
  readonly filter = new ExpressionInput(
    "filter",
    "Filter",
    "Filter, such as  nak or error",
    () => view.level,
    (filter) => {
      change({ filter });
      this.list.lines.focus();
    },
  );
  readonly finder = new ExpressionInput(
    "find",
    "Find",
    "Find",
    () => view.level,
    (find) => {
      change({ find });
      this.list.lines.focus();
      this.find(false);
    },
  );
  readonly place = h("input", {
    id: "goto",
    placeholder: "Go to",
    "aria-label": "Go to a frame, a time or a marker",
    title: "A frame, a time such as 1.5ms, or a marker",
    onkeydown: (event: KeyboardEvent) =>
      event.key === "Enter" && this.goToText(this.place.value.trim()),
  });
  private readonly level = choice(
    levels.map((name, i) => [name, levelTitles[i] ?? name]),
    view.level,
    (level) => change({ level }),
    { id: "level", "aria-label": "Decode level" },
  );

  readonly element = h(
    "div",
    { class: "trace" },
    h(
      "div",
      { class: "bar" },
      this.level,
      this.filter.element,
      this.finder.element,
      button("↑", () => this.find(true), {
        "aria-label": "Find previous",
        title: "Find previous (Shift+N)",
      }),
      button("↓", () => this.find(false), { "aria-label": "Find next", title: "Find next (N)" }),
      this.place,
      button("◆ Trigger", () => this.goToTrigger(), { title: "Go to the trigger (T)" }),
      button("✖ Error", () => this.nextError(false), { title: "Go to the next error (E)" }),
      button("⚑ Mark", () => this.mark(), { title: "Set a marker on the selected frame (M)" }),
    ),
    this.timeline.element,
    h("div", { class: "panes" }, this.list.element, this.detail.element),
  );

  private listed = "";
  private ownFrame = "";

  constructor() {
    watch(["file", "level", "filter", "frame", "tab"], () => this.update());
    watch(["find"], () => this.finder.set(view.find));
    watchSettings(() => (this.update(), this.list.refresh()));
    watchFacts(
      (wasEdited) =>
        (wasEdited || Object.keys(trace.facts?.names ?? {}).length > 0) && this.list.refresh(),
    );
    this.finder.set(view.find);
  }

  update(): void {
    this.detail.element.hidden = !settings.detail;
    this.timeline.element.hidden = !settings.timeline;
    if (view.tab !== "trace") return;
    const listed = JSON.stringify([view.file, view.level, view.filter, hiddenKinds()]);
    const frame = numberIn(view.frame) ?? 0;
    if (listed !== this.listed) {
      this.level.value = view.level;
      this.filter.set(view.filter);
      run(this.list.restart(frame));
    } else if (view.frame !== this.ownFrame) {
      run(this.list.goTo("frame", frame));
    }
    [this.listed, this.ownFrame] = [listed, view.frame];
  }

  private selected(item: Item | undefined): void {
    this.detail.show(item);
    this.timeline.select(item?.time_ns ?? null);
    if (item?.frame) change({ frame: (this.ownFrame = String(item.frame)) });
  }

  private shown(items: Item[], total: number, status: Status): void {
    this.timeline.showList(items[0]?.time_ns, items.at(-1)?.time_ns);
    fill(
      this.counter,
      plural(total, view.level === "packet" ? "line" : "row"),
      view.filter !== "" && " match",
      !status.done && ` so far (${percent(Math.floor(100 * status.share) / 100)})`,
    );
    this.counter.dataset.done = String(status.done);
  }

  private picked(field: string, value: string, where: HTMLElement): void {
    fieldMenu(field, value, where, () => this.find(false));
  }

  private search(find: string, back: boolean, what: string): void {
    const query = { ...listQuery(), find, back, key: this.list.parent?.key ?? 0 };
    run(
      this.list
        .follow(() => get<Place>("find", query))
        .then((place) => {
          if (place?.position === null)
            say(`There is no ${what.toLowerCase()}${view.filter ? " within the filter" : ""}.`);
          else if (place)
            say(
              `${what} ${count(place.match ?? 0)} of ${place.counted ? "" : "at least "}${count(place.count ?? 0)}`,
            );
        }),
    );
  }

  find(back: boolean): void {
    const find = this.finder.input.value.trim();
    if (find === "") return this.finder.input.focus();
    change({ find });
    this.search(find, back, "Match");
  }

  nextError(back: boolean): void {
    this.search(
      view.level === "packet" ? "error or gap or nak" : 'row.status != "ok" or row.retries > 0',
      back,
      "Error",
    );
  }

  private goToMark(mark: Mark, what: string): void {
    this.list.lines.focus();
    run(
      (mark.frame === 0
        ? this.list.goTo("time", mark.time_ns)
        : this.list.goTo("frame", mark.frame)
      ).then(() =>
        say(
          mark.frame === 0 || this.list.selected?.frame === mark.frame
            ? what
            : `${what} is not in this list, so the nearest line is selected.`,
        ),
      ),
    );
  }

  /** The next of them after the selection, going round at the ends. */
  private goToNext(marks: Mark[], back: boolean, what: string): void {
    const here = this.list.parent ?? { frame: 0, time_ns: -1 };
    const isBeyond = (mark: Mark) =>
      (back ? -1 : 1) *
        (mark.frame && here.frame ? mark.frame - here.frame : mark.time_ns - here.time_ns) >
      0;
    const ordered = back ? [...marks].reverse() : marks;
    const mark = ordered.find(isBeyond) ?? ordered[0];
    if (mark) this.goToMark(mark, `The ${what}${mark.frame ? ` at frame ${mark.frame}` : ""}`);
    else
      say(
        trace.facts?.status.done
          ? `This trace has no ${what}.`
          : `No ${what} has been read so far.`,
      );
  }

  goToTrigger(): void {
    this.goToNext(trace.facts?.triggers ?? [], false, "trigger");
  }

  nextMarker(back: boolean): void {
    this.goToNext(trace.facts?.markers ?? [], back, "marker");
  }

  private goToText(text: string): void {
    const frame = numberIn(text.replace(/[,_ ]/g, ""));
    const time_ns = parseTime(text);
    const marker = trace.facts?.markers.find((one) =>
      one.text.toLowerCase().includes(text.toLowerCase()),
    );
    if (frame !== null) this.goToMark({ frame, time_ns: 0 }, `Frame ${frame}`);
    else if (time_ns !== null) this.goToMark({ frame: 0, time_ns }, "");
    else if (text.toLowerCase() === "trigger") this.goToTrigger();
    else if (text.toLowerCase() === "error") this.nextError(false);
    else if (marker) this.goToMark(marker, `The marker at frame ${marker.frame}`);
    else
      say(`“${text}” is no frame number, no time with a unit such as 1.5ms, and no marker.`, true);
  }

  mark(): void {
    const item = this.list.selected;
    if (item?.frame) markerDialog(item);
    else say("Select a frame first: only frames take markers.");
  }
}
