// The fabric that the trace's SMPs show, by system and board, beside a plan.
import { run, Turns } from "./api";
import { filesDialog } from "./dialogs/files";
import { button, fill, h, table, type Child } from "./dom";
import { layOut, type Fabric, type FabricNode, type Finding, type Tile } from "./fabric_layout";
import { count, plural } from "./format";
import { fetchReport } from "./reports_tab";
import { change, view, watch } from "./view";
import { inPageWords } from "./wording";

const mostTiles = 1500;
const mostFindings = 200;
const marks = { well: "", differs: "⚠ ", missing: "✖ ", unseen: "? " };

function lidsOf(node: FabricNode): number[] {
  return node.ports.flatMap((port) => (port.lid ? [port.lid] : []));
}

function tileOf(tile: Tile): Child {
  const { node, state } = tile;
  const lids = node ? lidsOf(node) : [];
  const content = [
    marks[state] + tile.name,
    h(
      "small",
      {},
      !node ? (state === "missing" ? "missing" : "not seen") : `LID ${lids.join(", ") || "?"}`,
    ),
  ];
  const look = `tile ${state} ${node?.type === "ca" ? "ca" : ""}`;
  return node
    ? h(
        "button",
        {
          class: look,
          title: node.name,
          "data-node": node.guid,
          onclick: () => change({ node: node.guid }),
        },
        content,
      )
    : h("span", { class: look }, content);
}

function findingOf(finding: Finding): Child {
  const node = finding.ports[0]?.node;
  const text = `${finding.kind === "unknown" ? marks.unseen : marks.differs}${finding.text}`;
  const cables = finding.ports.flatMap(({ planned }) =>
    planned ? h("li", {}, `${planned.from} should lead to ${planned.to}`) : [],
  );
  return h(
    "li",
    {},
    node ? button(text, () => change({ node }), { class: "finding" }) : text,
    cables.length > 0 &&
      h(
        "details",
        { open: cables.length <= 4 },
        h("summary", {}, `The ${plural(cables.length, "link")} that this concerns`),
        h("ul", {}, cables),
      ),
  );
}

function details(node: FabricNode, fabric: Fabric): Child {
  const byGuid = new Map(fabric.nodes.map((one) => [one.guid, one]));
  const marked = new Map(
    fabric.findings?.flatMap((finding) =>
      finding.ports
        .filter((end) => end.node === node.guid)
        .map((end) => [end.port, end.planned?.to] as const),
    ),
  );
  const lids = lidsOf(node).join(", ");
  const filter = `lrh.slid in {${lids}} or lrh.dlid in {${lids}}`;
  return [
    h("h2", {}, node.name),
    h("p", { class: "soft" }, `${node.type === "ca" ? "adapter" : node.type} ${node.guid}`),
    lids !== "" &&
      button(`Packets of LID ${lids}`, () => change({ tab: "trace", level: "packet", filter })),
    table(
      "Ports",
      [
        {
          title: "Port",
          cell: (port) =>
            `${marked.has(port.port) ? marks.differs : ""}${port.port} ${port.label ?? ""}`,
        },
        {
          title: "Link",
          cell: (port) =>
            port.remote ? `${port.width ?? "?"}X ${port.speed ?? "?"}` : (port.state ?? "unknown"),
        },
        {
          title: "To",
          cell: ({ port, remote }) => [
            remote &&
              button(`${byGuid.get(remote.node)?.name ?? ""} port ${remote.port}`, () =>
                change({ node: remote.node }),
              ),
            marked.get(port) && h("div", { class: "bad" }, `planned: ${marked.get(port)}`),
          ],
        },
      ],
      node.ports.filter((port) => port.port !== 0),
    ),
  ];
}

export class FabricTab {
  private readonly planButton = button(
    "",
    () => filesDialog("Choose a plan, or a text of ibnetdiscover", (plan) => change({ plan })),
    { id: "plan" },
  );
  private readonly noPlan = button("No plan", () => change({ plan: "", anchor: "" }));
  private readonly anchor = h("input", {
    placeholder: "Anchor: SYSTEM/PORT",
    "aria-label": "The planned port from which the sweep was made",
    onchange: () => change({ anchor: this.anchor.value.trim() }),
  });
  private readonly search = h("input", {
    id: "node-search",
    placeholder: "Name, LID or GUID",
    "aria-label": "Find nodes",
    oninput: () => this.showSystems(),
  });
  private readonly body = h("div", { class: "sheet", id: "fabric", tabindex: 0 });
  private readonly side = h("aside", { id: "node", "aria-live": "polite" });
  readonly element = h(
    "div",
    { class: "column" },
    h("div", { class: "bar" }, this.search, this.planButton, this.anchor, this.noPlan),
    h("div", { class: "fabric" }, this.body, this.side),
  );
  private readonly turns = new Turns();
  private fabric: Fabric | null = null;
  private notices: string[] = [];

  constructor() {
    watch(["file", "tab", "plan", "anchor"], () => this.update());
    watch(["node"], () => this.showNode());
  }

  update(): void {
    const isLatest = this.turns.take();
    if (view.tab !== "fabric" || view.file === "") return;
    this.planButton.textContent = view.plan === "" ? "Compare with a plan…" : `Plan: ${view.plan}`;
    this.anchor.hidden = this.noPlan.hidden = view.plan === "";
    this.anchor.value = view.anchor;
    this.fabric = null;
    fill(this.body);
    this.showNode();
    const query = { name: "fabric", plan: view.plan, anchor: view.anchor };
    run(
      fetchReport<Fabric>(query, this.body, isLatest).then((answer) => {
        if (!answer) return;
        this.fabric = answer.result;
        this.notices = [answer.status.error, ...answer.result.notices].filter(
          (text) => text !== "",
        );
        this.showSystems();
        this.showNode();
      }),
    );
  }

  private showSystems(): void {
    if (!this.fabric) return;
    const { nodes, findings } = this.fabric;
    const { systems, left } = layOut(this.fabric, this.search.value, mostTiles);
    const links = nodes.flatMap((node) => node.ports.filter((port) => port.remote)).length / 2;
    fill(
      this.body,
      this.notices.map((text) => h("p", { class: "notice" }, `Note: ${inPageWords(text)}.`)),
      h(
        "h2",
        {},
        nodes.length === 0
          ? "This trace has no subnet sweep"
          : `${plural(nodes.length, "node")}, ${plural(links, "link")}`,
        findings &&
          (findings.length === 0 ? ": as planned" : `: ${plural(findings.length, "difference")}`),
      ),
      h("ul", { id: "findings" }, findings?.slice(0, mostFindings).map(findingOf)),
      findings &&
        findings.length > mostFindings &&
        h("p", {}, `Only the first ${mostFindings} are listed.`),
      systems.length === 0 &&
        this.search.value.trim() !== "" &&
        h(
          "p",
          { class: "empty" },
          `No node has “${this.search.value.trim()}” as its name, LID or GUID.`,
        ),
      systems.map((system) =>
        h(
          "section",
          { class: "system" },
          h("h3", {}, system.name),
          h(
            "div",
            { class: "boards" },
            system.boards.map(({ name, tiles }) =>
              name === ""
                ? tiles.map(tileOf)
                : h(
                    "fieldset",
                    { class: tiles.every((tile) => tile.state === "missing") ? "missing" : "" },
                    h("legend", {}, name),
                    tiles.map(tileOf),
                  ),
            ),
          ),
        ),
      ),
      left > 0 && h("p", {}, `${count(left)} more are not shown. Search for them.`),
    );
    this.markChosen();
  }

  private markChosen(): void {
    for (const tile of this.body.querySelectorAll<HTMLElement>("[data-node]"))
      tile.setAttribute("aria-pressed", String(tile.dataset.node === view.node));
  }

  private showNode(): void {
    const node = this.fabric?.nodes.find((one) => one.guid === view.node);
    const hadFocus = this.side.contains(document.activeElement);
    this.side.hidden = !node;
    fill(this.side, node && this.fabric && details(node, this.fabric));
    if (hadFocus) this.side.querySelector("button")?.focus();
    this.markChosen();
  }
}
