import type { FrontEnd } from "../front_end";
import { ownFields } from "../settings";
import { WaveTab } from "./wave_tab";

export default {
  name: "probe",
  headers: [],
  meaning(field, value) {
    const own = ownFields.get(field);
    const isBad = own?.bad.includes(value) === true;
    const text = own?.values[value];
    return text !== undefined || isBad ? { text: text ?? value, isBad } : undefined;
  },
  tab: { name: "waveform", title: "Waveform", create: () => new WaveTab() },
} satisfies FrontEnd;
