import type { Column } from "./dom";
import { count } from "./format";

export type Figures<K extends string> = Record<K, number | null>;

/** A column with one of a report's numbers. */
export function figure<K extends string>(
  title: string,
  key: K,
  format: (value: number | null) => string = count,
): Column<Figures<K>> {
  return { title, cell: (row) => format(row[key]), right: true };
}
