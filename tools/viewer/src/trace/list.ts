// The list holds only the lines on screen, and asks the server for them as it moves.
import { coalesce, get, messageOf, run, Turns, wait, type Parameters } from "../api";
import { clamp, fill, h } from "../dom";
import { count, percent } from "../format";
import { say } from "../messages";
import { hiddenKinds, settings } from "../settings";
import type { Item, Items, Packet, Place, Row, Status } from "../types";
import { view } from "../view";
import { inPageWords } from "../wording";
import { line } from "./cells";
import { Scrollbar } from "./scrollbar";

const lineHeight = 36;

export interface ListEvents {
  selected(item: Item | undefined): void;
  shown(items: Item[], total: number, status: Status): void;
  picked(field: string, value: string, cell: HTMLElement): void;
}

export function listQuery(): Parameters {
  const { file, level, filter, only } = view;
  return {
    file,
    level,
    filter,
    only,
    card: only && view.card,
    hide: hiddenKinds(),
    added: settings.addedFields.join(),
  };
}

export class TraceList {
  readonly lines = h("div", { id: "list", role: "tree", tabindex: 0, "aria-label": "Trace" });
  private readonly scrollbar = new Scrollbar((share) =>
    this.scrollTo(Math.round(share * (this.total - this.visible))),
  );
  readonly element = h("div", { class: "list" }, this.lines, this.scrollbar.element);

  private top = 0;
  private total = 0;
  private visible = 1;
  private first = 0; // The position of items[0]
  private items: Item[] = [];
  private position = 0; // Of the selected item
  private child = -1; // Among its packets
  private revealing = false;
  // They last while the selection is scrolled off the screen.
  selected: Item | undefined;
  /** The selected item, or the row that it is a packet of. */
  parent: Item | undefined;
  private readonly expanded = new Map<number, Packet[]>(); // By position
  private polling = 0;
  private wheeled = 0;
  private readonly turns = new Turns();
  private readonly load = coalesce(() => this.fetch());

  constructor(private readonly events: ListEvents) {
    this.lines.addEventListener("keydown", (event) => this.key(event));
    this.lines.addEventListener("wheel", (event) => this.wheel(event), { passive: true });
    this.lines.addEventListener("click", (event) => this.click(event));
    this.lines.addEventListener("contextmenu", (event) => this.click(event));
    new ResizeObserver(() => this.lines.clientHeight > 0 && this.refresh()).observe(this.element);
  }

  /** For another file, level or filter. Go to a place next. */
  clear(): void {
    this.expanded.clear();
    [this.items, this.top, this.position, this.total] = [[], 0, 0, 0];
    this.parent = undefined;
  }

  refresh(): void {
    if (view.file !== "") run(this.load());
  }

  async goTo(by: "key" | "frame" | "time", at: number): Promise<void> {
    await this.follow(() =>
      get<Place>("locate", { ...listQuery(), by, at: Math.max(0, Math.round(at)) }),
    );
  }

  /** Selects the place that the server names, once its index has got there. */
  async follow(ask: () => Promise<Place>): Promise<Place | null> {
    const isLatest = this.turns.take();
    let hasWaited = false;
    const goOn = ({ position, status }: Place) => {
      if (position === null && isLatest() && status.share > 0) {
        hasWaited = true;
        say(`Looking: ${percent(status.share)}`);
      }
      return isLatest();
    };
    const place = await wait(ask, ({ position }) => position !== null, goOn).catch(
      (error) => (this.refresh(), Promise.reject(error as Error)),
    );
    if (hasWaited) say("");
    if (place?.position == null) return place;
    this.total = Math.max(this.total, place.position + 1);
    if (!this.isOnScreen(place.position))
      this.top = Math.max(0, place.position - Math.floor(this.lines.clientHeight / lineHeight / 3));
    await this.select(place.position);
    return place;
  }

  private isOnScreen(position: number): boolean {
    return (
      position >= this.top &&
      position < this.top + this.visible &&
      this.top === this.first &&
      this.items.length > 0
    );
  }

  async select(position: number, child = -1): Promise<void> {
    this.turns.take();
    [this.position, this.child] = [clamp(position, 0, this.total - 1), child];
    if (this.isOnScreen(this.position)) return this.markSelected();
    this.top = clamp(
      this.top,
      this.position - Math.floor(this.lines.clientHeight / lineHeight) + 1,
      this.position,
    );
    this.top = clamp(this.top, 0, this.position);
    this.revealing = true;
    await this.load();
  }

  private scrollTo(top: number): void {
    this.top = clamp(top, 0, Math.max(this.top, this.total - this.visible));
    this.refresh();
  }

  private async fetch(): Promise<void> {
    clearTimeout(this.polling);
    const [top, query] = [this.top, listQuery()];
    const wanted = Math.ceil(Math.max(this.lines.clientHeight, 200) / lineHeight) + 1;
    let answer: Items;
    try {
      answer = await get<Items>("items", { ...query, from: top, count: wanted });
    } catch (error) {
      return fill(this.lines, h("pre", { class: "empty error" }, messageOf(error)));
    }
    if (JSON.stringify(query) !== JSON.stringify(listQuery())) return;
    [this.first, this.items, this.total] = [top, answer.items, answer.count];
    this.draw(answer.status);
    if (!answer.status.done) this.poll(answer.items.length < wanted);
  }

  // Drawing again would undo a selection of text, so a full screen only learns the new count.
  private poll(needsLines: boolean): void {
    const recount = async () => {
      const query = JSON.stringify(listQuery());
      const answer = await get<Items>("items", listQuery());
      if (query !== JSON.stringify(listQuery())) return;
      this.total = answer.count;
      this.tell(answer.status);
      if (!answer.status.done) this.poll(false);
    };
    clearTimeout(this.polling);
    this.polling = setTimeout(
      () => run(needsLines ? this.load() : recount()),
      needsLines ? 30 : 250,
    );
  }

  private draw(status: Status): void {
    this.lines.classList.toggle("wrap", settings.wrap);
    const blocks = this.items.map((item, i) => {
      const packets = this.expanded.get(this.first + i);
      return h(
        "div",
        { "data-position": this.first + i, role: "none" },
        line(item, this.items[i - 1], packets !== undefined),
        packets &&
          h(
            "div",
            { class: "packets", role: "group" },
            packets.map((packet, k) => line(packet, packets[k - 1], false)),
            item.type === "row" &&
              item.packets > packets.length &&
              h("p", {}, `The first ${packets.length} of ${count(item.packets)} packets`),
          ),
      );
    });
    const nothing = !status.done
      ? "Reading…"
      : status.error ||
        (view.filter || view.only
          ? [
              "Nothing matches the filter.",
              ...status.notices.map((one) => `Note: ${inPageWords(one)}.`),
            ].join(" ")
          : `This trace has nothing at the level “${view.level}”.`);
    fill(this.lines, blocks.length > 0 ? blocks : h("p", { class: "empty" }, nothing));
    const fits = (block: HTMLElement) =>
      block.getBoundingClientRect().bottom <=
      this.lines.getBoundingClientRect().top + this.lines.clientHeight + 1;
    // Lines differ in height, so only now is it known how many must make way.
    const chosen = blocks[this.position - this.first];
    while (this.revealing && chosen && blocks[0] !== chosen && !fits(chosen)) {
      blocks.shift()?.remove();
      this.items.shift();
      this.top = ++this.first;
    }
    if (chosen) this.revealing = false;
    this.visible = Math.max(1, blocks.filter(fits).length);
    this.markSelected();
    this.tell(status);
  }

  private tell(status: Status): void {
    this.scrollbar.show(this.top, this.visible, this.total);
    this.events.shown(this.items.slice(0, this.visible), this.total, status);
  }

  private markSelected(): void {
    const block = this.lines.querySelector(`[data-position="${this.position}"]`);
    const chosen = block?.querySelectorAll<HTMLElement>(".line")[this.child + 1];
    for (const one of this.lines.querySelectorAll(".line")) {
      one.setAttribute("aria-selected", String(one === chosen));
      one.id = one === chosen ? `line-${this.position}-${this.child}` : "";
    }
    this.lines.setAttribute("aria-activedescendant", chosen?.id ?? "");
    if (this.child >= 0) chosen?.scrollIntoView({ block: "nearest" });
    if (!chosen && this.total > 0) return;
    this.parent = this.items[this.position - this.first];
    const selected = this.expanded.get(this.position)?.[this.child] ?? this.parent;
    if (selected !== this.selected) this.events.selected((this.selected = selected));
  }

  private async expand(row: Row, wanted: boolean): Promise<void> {
    const position = this.position;
    this.expanded.delete(position);
    if (wanted) {
      const query = {
        file: view.file,
        hide: hiddenKinds(),
        added: settings.addedFields.join(),
        frames: row.frames.split(",").slice(0, 300).join(","),
      };
      const answer = await wait(
        () => get<{ status: Status; items: Packet[] | null }>("frames", query),
        ({ items }) => items !== null,
        () => this.parent?.key === row.key,
      );
      if (answer?.items) this.expanded.set(position, answer.items);
    }
    [this.child, this.revealing] = [-1, true];
    await this.load();
  }

  private step(by: 1 | -1): Promise<void> {
    const children = (position: number) => this.expanded.get(position)?.length ?? 0;
    const child = this.child + by;
    if (child >= -1 && child < children(this.position)) return this.select(this.position, child);
    const next = this.position + by;
    return next < 0 || next >= this.total
      ? Promise.resolve()
      : this.select(next, by < 0 ? children(next) - 1 : -1);
  }

  private key(event: KeyboardEvent): void {
    const row = this.parent?.type === "row" ? this.parent : undefined;
    const actions: Record<string, () => Promise<void> | undefined> = {
      ArrowDown: () => this.step(1),
      ArrowUp: () => this.step(-1),
      PageDown: () => this.select(this.position + this.visible),
      PageUp: () => this.select(this.position - this.visible),
      Home: () => this.select(0),
      End: () => this.select(this.total - 1),
      ...(row && {
        ArrowRight: () => this.expand(row, true),
        ArrowLeft: () => this.expand(row, false),
        Enter: () => this.expand(row, !this.expanded.has(this.position)),
      }),
    };
    const action = event.altKey || event.shiftKey ? undefined : actions[event.key];
    if (!action) return;
    event.preventDefault();
    run(Promise.resolve(action()));
  }

  private wheel(event: WheelEvent): void {
    const inner = (event.target as Element).closest(".packets");
    if (event.shiftKey || event.ctrlKey || (inner && inner.scrollHeight > inner.clientHeight))
      return;
    this.wheeled +=
      event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY / lineHeight : event.deltaY;
    const steps = Math.trunc(this.wheeled);
    this.wheeled -= steps;
    if (steps !== 0) this.scrollTo(this.top + steps);
  }

  private click(event: MouseEvent): void {
    const target = event.target as HTMLElement;
    const [clicked, block, cell] = [".line", "[data-position]", "[data-field]"].map((selector) =>
      target.closest<HTMLElement>(selector),
    );
    if (!clicked || !block || getSelection()?.isCollapsed === false) return;
    const wasSelected = clicked.getAttribute("aria-selected") === "true";
    [this.position, this.child] = [
      Number(block.dataset.position),
      [...block.querySelectorAll(".line")].indexOf(clicked) - 1,
    ];
    this.turns.take();
    this.markSelected();
    if (target.matches(".twist") && this.parent?.type === "row") {
      run(this.expand(this.parent, !this.expanded.has(this.position)));
    } else if (cell && (wasSelected || event.type === "contextmenu")) {
      event.preventDefault();
      this.events.picked(cell.dataset.field ?? "", cell.dataset.value ?? "", cell);
    }
  }
}
