import { button, checkbox, choice, fill, h, labelled } from "../dom";
import {
  changeSettings,
  choices,
  colourOf,
  fields,
  headerOf,
  isListed,
  listField,
  resetSettings,
  settings,
  toggled,
  trafficKinds,
} from "../settings";
import { openDialog } from "./dialog";

const fieldBox = (name: string, text = name) =>
  checkbox(text, isListed(name), (isShown) => listField(name, isShown));

function headerLine(header: string, move: (header: string, by: number) => void): HTMLElement {
  const names = [...fields.values()]
    .filter(
      ({ name, type }) =>
        headerOf(name) === header &&
        (name.includes(".") ? type !== "bytes" : /payload|immdt|ieth/.test(name)),
    )
    .map(({ name }) => name);
  const colour = h("input", {
    type: "color",
    value: colourOf(header),
    "aria-label": `Colour of ${header}`,
    onchange: () => changeSettings({ colours: { ...settings.colours, [header]: colour.value } }),
  });
  return h(
    "div",
    { class: "header-line" },
    button("↑", () => move(header, -1), { "aria-label": `Move ${header} forward` }),
    button("↓", () => move(header, 1), { "aria-label": `Move ${header} back` }),
    colour,
    h("b", {}, header),
    h(
      "span",
      {},
      names.map((name) => fieldBox(name, name.replace(`${header}.`, ""))),
    ),
  );
}

export function optionsDialog(): void {
  const headers = h("div");
  const move = (header: string, by: number) => {
    const order = settings.order.filter((name) => name !== header);
    order.splice(Math.max(0, settings.order.indexOf(header) + by), 0, header);
    changeSettings({ order });
    showHeaders();
    headers
      .querySelector<HTMLElement>(`[aria-label="Move ${header} ${by < 0 ? "forward" : "back"}"]`)
      ?.focus();
  };
  const showHeaders = () =>
    fill(
      headers,
      settings.order.map((header) => headerLine(header, move)),
    );
  showHeaders();
  const others = [...settings.hiddenFields, ...settings.addedFields].filter(
    (name) => !settings.order.includes(headerOf(name)),
  );
  const dialog = openDialog(
    "Display options",
    h(
      "div",
      { class: "columns" },
      labelled(
        "Theme",
        choice(
          Object.entries(choices.theme),
          settings.theme,
          (theme) => changeSettings({ theme }),
          { id: "theme", autofocus: true },
        ),
      ),
      labelled(
        "Numbers",
        choice(
          Object.entries(choices.numbers),
          settings.numbers,
          (numbers) => changeSettings({ numbers, bases: {} }),
          { id: "numbers" },
        ),
      ),
      labelled(
        "Time",
        choice(Object.entries(choices.time), settings.time, (time) => changeSettings({ time })),
      ),
    ),
    h(
      "fieldset",
      {},
      h("legend", {}, "Layout"),
      checkbox("Wrap long lines", settings.wrap, (wrap) => changeSettings({ wrap })),
      checkbox("Timeline", settings.timeline, (timeline) => changeSettings({ timeline })),
      checkbox("Detail pane", settings.detail, (detail) => changeSettings({ detail })),
    ),
    h(
      "fieldset",
      {},
      h("legend", {}, "Show this traffic"),
      Object.keys(trafficKinds).map((name) =>
        checkbox(name, !settings.hiddenTraffic.includes(name), (isShown) =>
          changeSettings({ hiddenTraffic: toggled(settings.hiddenTraffic, name, !isShown) }),
        ),
      ),
    ),
    h(
      "fieldset",
      {},
      h("legend", {}, "Headers: order, colour, and the fields in the list"),
      headers,
    ),
    others.length > 0 &&
      h(
        "fieldset",
        {},
        h("legend", {}, "Other fields in the list"),
        others.map((name) => fieldBox(name)),
      ),
    button("Back to the usual options", () => (resetSettings(), dialog.close())),
  );
  dialog.classList.add("wide");
}
