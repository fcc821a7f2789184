// The options of a recording, but for the trigger.
import { get } from "../api";
import { filesDialog } from "../dialogs/files";
import { button, checkbox, choice, fill, h, labelled } from "../dom";
import { ExpressionInput } from "../expression";
import { frontEnds } from "../front_end";
import { labels, type FieldName } from "../wording";
import type { FormValues } from "./types";

interface Device {
  name: string;
  kind: string;
  description: string;
  in_use: boolean;
  firmware: string | null;
  busengine: string | null;
  links: string[] | null;
  error: string | null;
}

type Control = HTMLInputElement | HTMLSelectElement;

const input = (name: FieldName, placeholder?: string) =>
  labelled(labels[name], h("input", { name, placeholder }));
const select = (name: FieldName, options: string[]) =>
  labelled(
    labels[name],
    choice(
      options.map((one): [string, string] => [one, one || "automatic"]),
      options[0] ?? "",
      () => undefined,
      { name },
    ),
  );

export class RecordForm {
  private readonly device = choice([], "", () => this.showDevice(), { name: "device" });
  private readonly about = h("p", { id: "about-device", class: "soft" });
  private readonly simulation = h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "joined whole" },
      input("replay"),
      button("Choose", () => filesDialog("Replay a file", (file) => this.choose(file))),
    ),
    input("probe", "none"),
    input("prefix", "as in the probe"),
    select("protocol", ["", ...frontEnds.map(({ name }) => name)]),
    select("rate", ["", ...frontEnds.flatMap(({ recordRates }) => recordRates ?? [])]),
    select("width", ["", "4x", "1x"]),
    select("timing", ["keep", "packed"]),
  );
  private readonly drop = new ExpressionInput(
    "drop",
    labels.drop,
    "Nothing",
    () => "packet",
    () => undefined,
  );
  private readonly codes = checkbox(labels.codes, false, () => undefined);
  readonly element = h(
    "div",
    { class: "fields" },
    labelled(labels.device, this.device),
    this.about,
    this.simulation,
    h(
      "div",
      { class: "columns" },
      select("mode", ["", "event", "manual", "snapshot", "stream"]),
      input("buffer", "16MiB"),
      input("position", "50%"),
      input("count", "no limit"),
      input("duration", "no limit"),
      input("upload", "all"),
    ),
    labelled(labels.drop, this.drop.element),
    input("output"),
    this.codes,
  );
  private devices: Device[] = [];

  constructor() {
    this.element.addEventListener(
      "input",
      ({ target }) => ((target as Control).ariaInvalid = "false"),
    );
    this.drop.input.name = "drop";
    this.codes.querySelector("input")?.setAttribute("name", "codes");
  }

  private choose(file: string): void {
    this.set("replay", file);
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  private controls(): Control[] {
    return [...this.element.querySelectorAll<Control>("[name]")];
  }

  /** Those of a simulated link are left out for a real device. */
  values(): FormValues {
    const valueOf = (one: Control) => (one.type === "checkbox" ? String(one.checked) : one.value);
    const isInUse = (one: Control) => !this.simulation.hidden || !this.simulation.contains(one);
    return Object.fromEntries(
      this.controls()
        .filter(isInUse)
        .map((one) => [one.name, valueOf(one)]),
    );
  }

  get(name: FieldName): string {
    return this.controls().find((one) => one.name === name)?.value ?? "";
  }

  /** A list takes a value that it did not offer, since a file of options may have any. */
  set(name: FieldName, value: string): void {
    const control = this.controls().find((one) => one.name === name);
    if (control instanceof HTMLSelectElement) {
      const offered = [...control.options].find(
        (one) => one.value.toLowerCase() === value.toLowerCase(),
      );
      if (!offered && value !== "") control.append(h("option", {}, value));
      control.value = offered?.value ?? (value || (control.options[0]?.value ?? ""));
      this.showDevice();
    } else if (control?.type === "checkbox") {
      control.checked = value === "true";
    } else if (control) {
      control.value = value;
    }
  }

  /** The fields that `values` lacks are emptied, but for those in `kept`. */
  setAll(values: FormValues, kept: FieldName[]): void {
    for (const name of this.controls().map((one) => one.name as FieldName))
      if (name in values || !kept.includes(name)) this.set(name, values[name] ?? "");
  }

  markBad(name: FieldName | undefined): void {
    for (const one of this.controls()) one.ariaInvalid = String(one.name === name);
  }

  async listDevices(): Promise<void> {
    this.devices = (await get<{ devices: Device[] }>("devices")).devices;
    const real = this.devices.find(({ kind }) => kind !== "sim" && kind !== "model");
    const chosen = this.device.value || (real?.name ?? "");
    fill(
      this.device,
      this.devices.map(({ name, description }) =>
        h("option", { value: name }, `${name}: ${description}`),
      ),
    );
    this.set("device", chosen);
  }

  private showDevice(): void {
    const device = this.devices.find(({ name }) => name === this.device.value);
    this.simulation.hidden = !["sim", "model"].includes(this.device.value);
    const versions = device?.firmware
      ? `Firmware ${device.firmware}, BusEngine ${device.busengine}.`
      : this.simulation.hidden
        ? ""
        : "It runs in this program, and has no firmware or BusEngine image.";
    fill(
      this.about,
      versions,
      device?.links && ` Links: ${device.links.join(" and ")}.`,
      device?.in_use && " Another program is using it.",
      device?.error && ` ${device.error}`,
    );
  }
}
