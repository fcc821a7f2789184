export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child ? [child] : []));
}

function dress<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      element.addEventListener(name.slice(2), value as EventListener);
    else if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** An element. Strings become text, never markup. An attribute such as `onclick` is a listener. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return dress(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

export function button(
  text: string,
  onclick: () => void,
  attributes: Attributes = {},
): HTMLButtonElement {
  return h("button", { type: "button", onclick, ...attributes }, text);
}

export function labelled(text: string, control: HTMLElement): HTMLLabelElement {
  return h("label", {}, h("span", {}, text), control);
}

/** Each option is a value, or a value and its text. */
export function choice(
  options: (string | [string, string])[],
  value: string,
  onchange: (value: string) => void,
  attributes: Attributes = {},
): HTMLSelectElement {
  const select = h(
    "select",
    { ...attributes, onchange: () => onchange(select.value) },
    options.map((one) =>
      typeof one === "string" ? h("option", {}, one) : h("option", { value: one[0] }, one[1]),
    ),
  );
  select.value = value;
  return select;
}

export function checkbox(
  text: string,
  checked: boolean,
  onchange: (checked: boolean) => void,
): HTMLLabelElement {
  const input = h("input", { type: "checkbox", checked, onchange: () => onchange(input.checked) });
  return h("label", { class: "check" }, input, text);
}

export interface Column<T> {
  title: string;
  cell: (row: T) => Child;
  right?: boolean;
}

export function table<T>(caption: string, columns: Column<T>[], rows: T[]): Child {
  const mostRows = 500;
  const side = (column: Column<T>) => ({ class: column.right ? "right" : undefined });
  return (
    rows.length > 0 &&
    h(
      "table",
      {},
      h(
        "caption",
        {},
        caption,
        rows.length > mostRows && ` (the first ${mostRows} of ${rows.length})`,
      ),
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map((column) => h("th", side(column), column.title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.slice(0, mostRows).map((row) =>
          h(
            "tr",
            {},
            columns.map((column) => h("td", side(column), column.cell(row))),
          ),
        ),
      ),
    )
  );
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}
