import { get, run } from "../api";
import { button, fill, h } from "../dom";
import { size } from "../format";
import { openDialog } from "./dialog";

interface Listing {
  entries: { name: string; is_folder: boolean; bytes: number }[];
}

export function filesDialog(title: string, chosen: (file: string) => void): void {
  const list = h("div", { class: "files" });
  const dialog = openDialog(title, list);
  const show = async (parts: string[]) => {
    const { entries } = await get<Listing>("files", { folder: parts.join("/") });
    const pick = (name: string, isFolder: boolean) =>
      isFolder ? run(show([...parts, name])) : (dialog.close(), chosen([...parts, name].join("/")));
    fill(
      list,
      parts.length > 0 &&
        button(`↰ Out of ${parts.join("/")}`, () => run(show(parts.slice(0, -1)))),
      entries.map(({ name, is_folder, bytes }) =>
        h(
          "button",
          { onclick: () => pick(name, is_folder) },
          is_folder ? `${name}/` : name,
          h("small", {}, is_folder ? "folder" : size(bytes)),
        ),
      ),
      entries.length === 0 && h("p", {}, "This folder is empty."),
    );
    list.querySelector("button")?.focus();
  };
  list.addEventListener("keydown", (event) => {
    const here = event.target as HTMLElement;
    const next = { ArrowDown: here.nextElementSibling, ArrowUp: here.previousElementSibling }[
      event.key
    ];
    if (next instanceof HTMLElement) next.focus();
  });
  run(show([]));
}
