import { clamp, h } from "../dom";

/** A browser's own bar cannot stand for millions of lines. */
export class Scrollbar {
  private readonly thumb = h("div");
  readonly element = h("div", { class: "scrollbar", "aria-hidden": "true" }, this.thumb);

  constructor(moved: (share: number) => void) {
    let grip = 0;
    const drag = (event: PointerEvent) => {
      const track = this.element.getBoundingClientRect();
      moved(
        clamp(
          (event.clientY - track.top - grip) / Math.max(1, track.height - this.thumb.offsetHeight),
          0,
          1,
        ),
      );
    };
    this.element.addEventListener("pointerdown", (event) => {
      grip = event.target === this.thumb ? event.offsetY : this.thumb.offsetHeight / 2;
      this.element.setPointerCapture(event.pointerId);
      event.preventDefault();
      drag(event);
    });
    this.element.addEventListener(
      "pointermove",
      (event) => this.element.hasPointerCapture(event.pointerId) && drag(event),
    );
  }

  show(top: number, visible: number, total: number): void {
    const height = Math.max(28, (this.element.clientHeight * visible) / Math.max(total, 1));
    this.thumb.hidden = top === 0 && visible >= total;
    this.thumb.style.height = `${height}px`;
    this.thumb.style.top = `${(this.element.clientHeight - height) * clamp(top / Math.max(total - visible, 1), 0, 1)}px`;
  }
}
