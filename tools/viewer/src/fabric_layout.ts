// Sorts a fabric's nodes into systems and boards.

interface End {
  node: string;
  port: number;
}

interface Planned {
  name: string;
  system: string;
  board: string;
}

export interface FabricNode {
  guid: string;
  type: "switch" | "ca" | "router";
  name: string;
  system_guid: string | null;
  plan?: Planned | null;
  ports: {
    port: number;
    state: string | null;
    width: number | null;
    speed: string | null;
    remote: End | null;
    lid?: number | null;
    label?: string;
  }[];
}

export interface Finding {
  kind: string;
  text: string;
  ports: (End & { planned: { from: string; to: string } | null })[];
  absent: Planned[];
  behind: Planned[];
}

export interface Fabric {
  nodes: FabricNode[];
  findings?: Finding[];
  notices: string[];
}

export interface Tile extends Planned {
  state: "well" | "differs" | "missing" | "unseen";
  node?: FabricNode;
}

interface System {
  name: string;
  boards: { name: string; tiles: Tile[] }[];
}

const collator = new Intl.Collator("en", { numeric: true });
const byName = (a: string, b: string) => collator.compare(a, b);

/** Without a plan, a name such as "big/leaf1/U1" says where a node is, or else its system's GUID. */
function placeOf(node: FabricNode): Planned {
  const parts = node.name.split("/");
  if (node.plan === null) return { name: node.name, system: "Not in the plan", board: "" };
  if (node.plan) return node.plan;
  if (parts.length > 1)
    return { name: node.name, system: parts[0] ?? "", board: parts.slice(1, -1).join("/") };
  return { name: node.name, system: `System ${node.system_guid ?? node.guid}`, board: "" };
}

function tilesOf({ nodes, findings = [] }: Fabric): Tile[] {
  // What only lacks a neighbour is not at fault itself.
  const marked = new Set(
    findings.flatMap((one) => (one.absent.length > 0 ? [] : one.ports.map((end) => end.node))),
  );
  return [
    ...nodes.map(
      (node): Tile => ({
        ...placeOf(node),
        node,
        state: marked.has(node.guid) ? "differs" : "well",
      }),
    ),
    ...findings.flatMap((one) => [
      ...one.absent.map(
        (planned): Tile => ({ ...planned, state: one.kind === "unknown" ? "unseen" : "missing" }),
      ),
      ...one.behind.map((planned): Tile => ({ ...planned, state: "unseen" })),
    ]),
  ];
}

function grouped(tiles: Tile[], key: (tile: Tile) => string): [string, Tile[]][] {
  const groups = new Map<string, Tile[]>();
  for (const tile of tiles) {
    const group = groups.get(key(tile)) ?? [];
    groups.set(key(tile), group);
    group.push(tile);
  }
  return [...groups].sort(([a], [b]) => byName(a, b));
}

/** Where there are too many, those with a difference are kept. */
export function layOut(
  fabric: Fabric,
  search: string,
  most: number,
): { systems: System[]; left: number } {
  const wanted = search.trim().toLowerCase();
  const matches = ({ name, node }: Tile) =>
    [name, node?.name, node?.guid].some((text) => text?.toLowerCase().includes(wanted)) ||
    node?.ports.some((port) => String(port.lid) === wanted);
  const all = tilesOf(fabric);
  const alone = new Set(
    grouped(all, (tile) => tile.system).flatMap(([, tiles]) => (tiles.length === 1 ? tiles : [])),
  );
  const rank = (tile: Tile) => (tile.state === "well" ? 1 + Number(alone.has(tile)) : 0);
  const found = all.filter(matches).sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name));
  const shown = found.slice(0, most).sort((a, b) => byName(a.name, b.name));
  const shorter = (tile: Tile, prefix: string): Tile => ({
    ...tile,
    name: tile.name.startsWith(prefix) ? tile.name.slice(prefix.length) : tile.name,
  });
  const systems = grouped(
    shown.filter((tile) => !alone.has(tile)),
    (tile) => tile.system,
  ).map(([name, tiles]) => ({
    name,
    boards: grouped(tiles, (tile) => tile.board).map(([board, chips]) => ({
      name: board,
      tiles: chips.map((tile) => shorter(shorter(tile, `${name}/`), `${board}/`)),
    })),
  }));
  const singles = shown.filter((tile) => alone.has(tile));
  if (singles.length > 0)
    systems.push({ name: "Systems of one node", boards: [{ name: "", tiles: singles }] });
  return { systems, left: found.length - shown.length };
}
