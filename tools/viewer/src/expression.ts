import { get, messageOf, run, Turns } from "./api";
import { fill, h } from "./dom";
import { fieldSource } from "./field_source";
import { fields, opcodes } from "./settings";

const words = ["and", "or", "not", "in", "contains"];
const mostOffers = 12;

/** A text field for an expression, which completes names and shows what is wrong. */
export class ExpressionInput {
  readonly input: HTMLInputElement;
  readonly element: HTMLElement;
  private readonly list: HTMLElement;
  private readonly error = h("pre", { class: "error", role: "alert", hidden: true });
  private readonly turns = new Turns();
  private offers: string[] = [];
  private chosen = -1;
  private checking = 0;

  constructor(
    id: string,
    label: string,
    placeholder: string,
    private readonly level: () => string,
    private readonly submit: (text: string) => void,
  ) {
    this.list = h("ul", {
      id: `${id}-offers`,
      role: "listbox",
      "aria-label": "Names",
      hidden: true,
    });
    this.input = h("input", {
      id,
      placeholder,
      role: "combobox",
      spellcheck: "false",
      autocomplete: "off",
      "aria-label": label,
      "aria-controls": this.list.id,
      "aria-expanded": "false",
      oninput: () => this.typed(),
      onkeydown: (event: KeyboardEvent) => this.key(event),
      onblur: () => this.offer([]),
    });
    this.element = h(
      "div",
      { class: "expression" },
      this.input,
      h("div", { class: "under" }, this.list, this.error),
    );
  }

  set(text: string): void {
    this.input.value = text;
    this.turns.take();
    this.showError("");
  }

  showError(text: string): void {
    this.error.textContent = text;
    this.error.hidden = text === "";
    this.input.setAttribute("aria-invalid", String(text !== ""));
  }

  private async check(): Promise<boolean> {
    clearTimeout(this.checking);
    const isLatest = this.turns.take();
    const text = this.input.value;
    const origin = this.input.getAttribute("aria-label")?.toLowerCase() ?? "";
    const problem =
      text.trim() === ""
        ? ""
        : await get("check", { text, origin, level: this.level(), ...fieldSource() }).then(
            () => "",
            messageOf,
          );
    if (isLatest()) this.showError(problem);
    return problem === "";
  }

  private word(): string {
    return (
      /[a-z_][\w.]*$/i.exec(this.input.value.slice(0, this.input.selectionStart ?? 0))?.[0] ?? ""
    );
  }

  private typed(): void {
    const word = this.word()
      .toLowerCase()
      .replace(/^infiniband\./, "");
    const names = [...words, ...fields.keys(), ...opcodes];
    const rank = (name: string) => (name.startsWith(word) ? 0 : name.includes(`.${word}`) ? 1 : 2);
    const found =
      word === ""
        ? []
        : names.filter((name) => name.includes(word)).sort((a, b) => rank(a) - rank(b));
    this.offer(found.length === 1 && found[0] === word ? [] : found.slice(0, mostOffers));
    this.showError("");
    clearTimeout(this.checking);
    // A name that is half typed is no error yet.
    if (this.offers.length === 0) this.checking = setTimeout(() => run(this.check()), 400);
  }

  private offer(names: string[], chosen = -1): void {
    [this.offers, this.chosen] = [names, chosen];
    const take = (name: string) => (event: Event) => (event.preventDefault(), this.accept(name));
    fill(
      this.list,
      names.map((name, i) =>
        h(
          "li",
          {
            id: `${this.list.id}-${i}`,
            role: "option",
            "aria-selected": String(i === chosen),
            onmousedown: take(name),
          },
          name,
          h("small", {}, fields.get(name)?.type),
        ),
      ),
    );
    this.list.hidden = names.length === 0;
    this.input.setAttribute("aria-expanded", String(names.length > 0));
    this.input.setAttribute("aria-activedescendant", chosen < 0 ? "" : `${this.list.id}-${chosen}`);
  }

  private accept(name: string): void {
    const end = this.input.selectionStart ?? 0;
    this.input.setRangeText(name, end - this.word().length, end, "end");
    this.input.dispatchEvent(new Event("input", { bubbles: true }));
    this.offer([]);
  }

  private key(event: KeyboardEvent): void {
    const total = this.offers.length;
    const offered = this.offers[Math.max(this.chosen, 0)];
    if (total > 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      this.offer(
        this.offers,
        event.key === "ArrowDown"
          ? (this.chosen + 1) % total
          : (Math.max(this.chosen, 0) + total - 1) % total,
      );
    } else if (
      offered &&
      ((event.key === "Tab" && !event.shiftKey) || (event.key === "Enter" && this.chosen >= 0))
    ) {
      this.accept(offered);
    } else if (event.key === "Escape" && total > 0) {
      this.offer([]);
    } else if (event.key === "Enter") {
      this.offer([]);
      run(this.check().then((isGood) => isGood && this.submit(this.input.value.trim())));
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}
