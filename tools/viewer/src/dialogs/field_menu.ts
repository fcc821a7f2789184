import { button, h } from "../dom";
import { triggerEditor } from "../record/trigger_editor";
import { changeSettings, fields, isListed, listField, settings } from "../settings";
import { condition, isHex } from "../trace/cells";
import { change, view } from "../view";

/** What can be done with one field of the selected item. */
export function fieldMenu(
  name: string,
  value: string,
  where: HTMLElement,
  findNext: () => void,
): void {
  const test = condition(name, value);
  const isInRows = name.startsWith("row.");
  const actions: [string, (() => void) | false][] = [
    ["Filter on it", () => change({ filter: test })],
    [
      "Add it to the filter",
      view.filter !== "" && (() => change({ filter: `(${view.filter}) and ${test}` })),
    ],
    [
      "Filter it out",
      () => change({ filter: `${view.filter && `(${view.filter}) and `}not ${test}` }),
    ],
    ["Find the next", () => (change({ find: test }), findNext())],
    [
      "Trigger on it",
      !isInRows && (() => (triggerEditor.addStep(test), change({ tab: "record" }))),
    ],
    [
      `Show it in ${isHex(name) ? "decimal" : "hex"}`,
      fields.get(name)?.type === "integer" &&
        (() =>
          changeSettings({
            bases: { ...settings.bases, [name]: isHex(name) ? "decimal" : "hex" },
          })),
    ],
    [
      isListed(name) ? "Hide it in the list" : "Show it in the list",
      () => listField(name, !isListed(name)),
    ],
  ];
  const items = actions.flatMap(([text, action]) =>
    action ? [button(text, () => (menu.close(), action()), { role: "menuitem" })] : [],
  );
  const onkeydown = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by)
      items.at((items.indexOf(event.target as HTMLButtonElement) + by) % items.length)?.focus();
  };
  const menu: HTMLDialogElement = h(
    "dialog",
    {
      class: "menu",
      "aria-label": test,
      onkeydown,
      onclose: () => menu.remove(),
      onclick: (event: Event) => event.target === menu && menu.close(),
    },
    h("code", {}, test),
    h("div", { role: "menu" }, items),
  );
  document.body.append(menu);
  menu.showModal();
  const { left, bottom } = where.getBoundingClientRect();
  menu.style.left = `${Math.max(0, Math.min(left, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(0, Math.min(bottom + 2, innerHeight - menu.offsetHeight - 8))}px`;
}
