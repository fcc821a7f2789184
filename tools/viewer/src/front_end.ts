// What the page shows differently for each front end. CMake bundles src/NAME/module.ts of each
// front end that has one, and its default export is a FrontEnd.
import type { FrontEndInfo, Packet, Row } from "./types";

export interface Pane {
  element: HTMLElement;
  update(): void;
}

export interface Tab {
  /** Its name in the URL. */
  name: string;
  title: string;
  worksWithoutTrace?: boolean;
  create(): Pane;
}

export interface FrontEnd {
  /** As in front_ends.cmake. */
  name: string;
  /** The headers whose fields the list shows, in their default order. */
  headers: string[];
  /** Its headers carry another front end's, and so come first. */
  isOutermost?: boolean;
  /** What the Record tab offers for a simulated link. */
  recordRates?: string[];
  /** The default colour of each header. */
  colours?: Record<string, string>;
  /** Fields that the list leaves out by default. */
  hiddenFields?: string[];
  /** Fields that are shown in hex by default. */
  hexFields?: RegExp;
  /** Fields that the list shows together with the name of their node. */
  addressFields?: string[];
  /** Fields that the packet's name already gives, so that the list never shows them. */
  nameFields?: string[];
  /** A packet that has this field is named after its decoded contents, and not its opcode. */
  contentsField?: string;
  /** What the list calls a field, where the end of its name does not say enough. */
  labels?: Record<string, string>;
  /** A field's value in words, if it has a meaning that the number hides. */
  meaning?(field: string, value: string): { text: string; isBad: boolean } | undefined;
  /** Whether the list leaves the field out of this packet, where it would say nothing. */
  isQuiet?(field: string, value: string, packet: Packet): boolean;
  /** Whether the decoder does not know the row's outcome. That is not shown as a fault. */
  isUnknown?(row: Row): boolean;
  /** It comes after the shared tabs, and gets the next number as its key. */
  tab?: Tab;
}

export const frontEnds: (FrontEnd & Pick<FrontEndInfo, "opcode_field">)[] = [];

/** A front end without a module is shown from what the program says of it. */
export function loadFrontEnds(described: FrontEndInfo[], modules: FrontEnd[]): void {
  for (const info of described)
    frontEnds.push({ ...info, ...modules.find(({ name }) => name === info.name) });
}

export const isOpcodeField = (field: string) => frontEnds.some((one) => one.opcode_field === field);
export const isNameField = (field: string) =>
  frontEnds.some((one) => one.nameFields?.includes(field));
export const isQuiet = (field: string, value: string, packet: Packet) =>
  frontEnds.some((one) => one.isQuiet?.(field, value, packet));
export const labelOf = (field: string) => frontEnds.map((one) => one.labels?.[field]).find(Boolean);
export const isUnknown = (row: Row) => frontEnds.some((one) => one.isUnknown?.(row));
export const meaningOf = (field: string, value: string) =>
  frontEnds.map((one) => one.meaning?.(field, value)).find(Boolean);
