import type { FrontEnd } from "../front_end";
import "./style.css";
import { UalinkTab } from "./ualink_tab";

export default {
  name: "ualink",
  headers: ["upli"],
  colours: { upli: "#22a55a" },
  hiddenFields: ["credit", "unknown", "attr", "meta", "beats", "data_error", "cmd"].map(
    (field) => `upli.${field}`,
  ),
  isUnknown: (row) => /^unknown (command|status|beat)/.test(row.status),
  tab: { name: "ualink", title: "UALink", worksWithoutTrace: true, create: () => new UalinkTab() },
} satisfies FrontEnd;
