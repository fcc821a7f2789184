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
import { change, fileVersion, levels, numberIn, view, watch } from "../view";
import { holds } from "./cells";
import { Detail } from "./detail";
import { listQuery, TraceList } from "./list";
import { TimelinePane } from "./timeline";

const levelTitles = ["Packets", "Transport", "MADs", "SA", "SRP", "SCSI"];

const stands = (item: Item | undefined, frame: number) =>
  item?.type === "row" ? holds(item, frame) : item?.frame === frame;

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

  private readonly only = button("", () => change({ only: "" }), {
    id: "only",
    title: "Show all frames again",
  });

  readonly element = h(
    "div",
    { class: "trace" },
    h(
      "div",
      { class: "bar" },
      this.level,
      this.only,
      this.filter.element,
      this.finder.element,
      button("↑", () => this.find(true), {
        "aria-label": "Find previous",
        title: "Find previous (N)",
      }),
      button("↓", () => this.find(false), { "aria-label": "Find next", title: "Find next (n)" }),
      this.place,
      button("◆ Trigger", () => this.goToTrigger(), { title: "Go to the trigger (t)" }),
      button("✖ Error", () => this.nextError(false), { title: "Go to the next error (e)" }),
      button("⚑ Mark", () => this.mark(), { title: "Set a marker on the selected frame (m)" }),
    ),
    this.timeline.element,
    h("div", { class: "panes" }, this.list.element, this.detail.element),
  );

  private listed = "";
  private seeks = 0; // Those under way
  private standIn: number | undefined; // The frame of the row that is nearest to a packet in no row
  private ownPlace = ""; // What the view says of the line that the list has selected

  constructor() {
    watch(["file", "level", "filter", "only", "card", "frame", "event", "tab"], () =>
      this.update(),
    );
    watch(["find"], () => this.finder.set(view.find));
    watchSettings(() => (this.update(), this.list.refresh()));
    let drawn = "0,0,0";
    watchFacts((wasEdited) => {
      // Drawing again would undo a selection of text, so it waits until a line may look different.
      const { names = {}, cards = [], markers = [], triggers = [] } = trace.facts ?? {};
      const marks = view.level === "packet" ? 0 : markers.length + triggers.length;
      const shown = [Object.keys(names).length, cards.length, marks].join();
      if (wasEdited || shown !== drawn) this.list.refresh();
      drawn = shown;
    });
    this.finder.set(view.find);
  }

  update(): void {
    this.detail.element.hidden = !settings.detail;
    this.timeline.element.hidden = !settings.timeline;
    if (view.tab !== "trace") return;
    const listed = JSON.stringify([
      view.file,
      fileVersion,
      view.level,
      view.filter,
      view.only,
      view.only && view.card,
      hiddenKinds(),
    ]);
    const isNewList = listed !== this.listed;
    const hasMoved = `${view.frame} ${view.event}` !== this.ownPlace;
    [this.listed, this.ownPlace] = [listed, `${view.frame} ${view.event}`];
    if (isNewList) {
      this.level.value = view.level;
      this.only.hidden = view.only === "" || view.level !== "packet";
      this.only.textContent = `Only ${view.only.split("/")[1]} ✕`;
      this.filter.set(view.filter);
      this.list.clear();
    }
    if ((isNewList || hasMoved) && view.file !== "") run(this.seek(isNewList));
  }

  // On its way there, the list selects its first line, which must not become the place.
  private async seek(isNewList: boolean): Promise<void> {
    this.seeks++;
    await this.showPlace(isNewList).finally(() => this.seeks--);
    const [item, frame] = [this.list.selected, numberIn(view.frame)];
    this.standIn = item?.type === "row" && frame && !holds(item, frame) ? item.frame : undefined;
    if (this.standIn)
      say(`Frame ${frame} is in no row of this list, so the nearest one is selected.`);
    this.followSelection(item);
  }

  private async showPlace(isNewList: boolean): Promise<void> {
    const [frame, event] = [numberIn(view.frame) ?? 0, numberIn(view.event)];
    if (view.frame === "trigger") {
      const place = await this.list.follow(() =>
        get<Place>("find", { ...listQuery(), find: "trigger" }),
      );
      if (place?.position === null) await this.list.select(0);
    } else if (event !== null && view.level === "packet") {
      await this.list.goTo("key", event);
    } else {
      await (isNewList && frame <= 1 ? this.list.select(0) : this.list.goTo("frame", frame));
    }
  }

  private keepPlace(frame: number, event = ""): void {
    this.ownPlace = `${frame || ""} ${event}`;
    change({ frame: String(frame || ""), event });
  }

  private selected(item: Item | undefined): void {
    this.detail.show(item);
    this.timeline.select(item?.time_ns ?? null);
    this.followSelection(item);
  }

  // A row stands for the selected packet that it holds, so that a change of level finds that again.
  private followSelection(item: Item | undefined): void {
    if (this.seeks > 0) return;
    if (item?.type === "packet")
      this.keepPlace(item.frame_before, item.frame ? "" : String(item.key));
    else if (item && item.frame !== this.standIn && !holds(item, Number(view.frame))) {
      this.standIn = undefined;
      this.keepPlace(item.frame);
    }
  }

  private shown(items: Item[], total: number, status: Status): void {
    this.timeline.showList(items[0]?.time_ns, items.at(-1)?.time_ns);
    fill(
      this.counter,
      plural(total, view.level === "packet" ? "line" : "row"),
      view.filter + view.only !== "" && " match",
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
      view.level === "packet"
        ? "error or gap or nak"
        : 'row.status != "ok" or row.retries > 0 or nak or error',
      back,
      "Error",
    );
  }

  private goToMark(mark: Mark, what: string): void {
    this.list.lines.focus();
    if (mark.frame !== 0) this.keepPlace(mark.frame);
    run(
      (mark.frame === 0
        ? this.list.goTo("time", mark.time_ns)
        : this.list.goTo("frame", mark.frame)
      ).then(() =>
        say(
          mark.frame === 0 || stands(this.list.selected, mark.frame)
            ? what
            : `${what} is not in this list, so the nearest line is selected.`,
        ),
      ),
    );
  }

  /** The next of them after the selection, going round at the ends. */
  private goToNext(marks: Mark[], back: boolean, what: string): void {
    const { selected } = this.list;
    const here = selected
      ? { frame: selected.frame && Number(view.frame), time_ns: selected.time_ns }
      : { frame: 0, time_ns: -1 };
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
    if (frame === 0) say("The first frame is number 1.", true);
    else if (frame !== null) this.goToMark({ frame, time_ns: 0 }, `Frame ${frame}`);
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
