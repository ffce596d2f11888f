// Each host's packages, NUMA nodes, caches and cores, with the ranks that may run on them.

const LEVELS = new Map([
  ["P", "Package"],
  ["N", "NUMA"],
  ["L", "L3"],
]);
const HOSTS_AT_A_TIME = 8;

/**
 * @param {number[]} cpus of one core
 * @param {Map<number, Rank[]>} ranksOnCpu
 * @param {Set<number>} marked
 */
function coreBox(cpus, ranksOnCpu, marked) {
  const ranks = [...new Set(cpus.flatMap(cpu => ranksOnCpu.get(cpu) ?? []))]
    .map(rank => rank.rank)
    .sort((a, b) => a - b);
  const use = ranks.length === 0 ? "unused" : ranks.length === 1 ? "owned" : "shared";
  const lines = [
    `Core with CPU ${formatList(cpus)}`,
    ranks.length
      ? `${ranks.length > 1 ? "Shared by ranks" : "Rank"} ${formatList(ranks)}`
      : "No listed rank",
  ];
  return withTooltip(
    el(
      "div",
      {
        class: `core ${use} ${ranks.some(rank => marked.has(rank)) ? "marked" : ""}`,
        role: "img",
        "aria-label": lines.join(": "),
      },
      el("strong", {}, ranks.length > 1 ? `×${ranks.length}` : String(ranks[0] ?? "–")),
      el("small", {}, formatList(cpus)),
    ),
    () => lines,
  );
}

/**
 * Draws a level that holds just one other as a single box with both names.
 * @param {HTMLElement} layout
 */
function joinLoneLevels(layout) {
  for (const inner of layout.querySelectorAll(".level > .level:nth-child(2):last-child")) {
    inner.previousElementSibling?.append(` · ${inner.firstChild?.textContent}`);
    inner.replaceWith(...[...inner.children].slice(1));
  }
}

/**
 * @param {string} layout such as "P0 N0 L0 0,4 1,5": levels begin, and then come their cores' CPUs
 * @param {(cpus: number[]) => HTMLElement} drawCore
 */
function layoutBoxes(layout, drawCore) {
  /** @type {{depth: number, box: HTMLElement}[]} */
  const open = [{ depth: -1, box: el("div", { class: "layout" }) }];
  const cores = [];
  for (const token of layout.split(" ").filter(Boolean)) {
    const depth = [...LEVELS.keys()].indexOf(token[0]);
    while (depth >= 0 && open[open.length - 1].depth >= depth) open.pop();
    const box =
      depth < 0
        ? drawCore(parseList(token))
        : el(
            "div",
            { class: "level" },
            el("small", {}, `${LEVELS.get(token[0])} ${token.slice(1)}`),
          );
    open[open.length - 1].box.append(box);
    if (depth < 0) cores.push(box);
    else open.push({ depth, box });
  }
  walkWithArrows(cores);
  joinLoneLevels(open[0].box);
  return open[0].box;
}

/**
 * @param {[host: string, kind: number]} host
 * @param {Rank[]} ranks
 * @param {Set<number>} marked
 */
function hostFigure([name, kind], ranks, marked) {
  const { layout, model } = data.placement.kinds[kind];
  const bindings = ranks.flatMap(rank => parseList(rank.cpus ?? "").map(cpu => ({ cpu, rank })));
  const ranksOnCpu = new Map(
    [...groupBy(bindings, binding => binding.cpu)].map(([cpu, its]) => [cpu, its.map(binding => binding.rank)]),
  );
  return el(
    "figure",
    { class: "host" },
    el(
      "figcaption",
      {},
      name,
      el("small", {}, [counted(ranks.length, "rank"), model].filter(Boolean).join(" · ")),
    ),
    layoutBoxes(layout, cpus => coreBox(cpus, ranksOnCpu, marked)),
  );
}

/** @param {URLSearchParams} settings */
function drawPlacementView(settings) {
  if (data.placement.hosts.length === 0) {
    return [
      absentCard(
        "No placement",
        "No host's layout was recorded. Run lists any warning from hwloc.",
      ),
    ];
  }
  const marked = new Set(parseList(settings.get("ranks") ?? ""));
  const ranksOf = groupBy(listedRanks, rank => rank.host);
  /** @type {(host: [string, number]) => number} */
  const interest = ([name]) => Number(ranksOf.get(name)?.some(rank => marked.has(rank.rank)) ?? 0);
  const hosts = [...data.placement.hosts].sort((a, b) => interest(b) - interest(a));
  const figures = el("div");
  let filter = "",
    shown = HOSTS_AT_A_TIME;
  const drawHosts = () => {
    const chosen = hosts.filter(([name]) => name.toLowerCase().includes(filter));
    refill(
      figures,
      chosen.slice(0, shown).map(host => hostFigure(host, ranksOf.get(host[0]) ?? [], marked)),
      chosen.length > shown &&
        el(
          "p",
          { class: "note footer" },
          `${shown} of ${counted(chosen.length, "host")} `,
          button("Show more", () => {
            const firstNew = shown;
            shown *= 3;
            drawHosts();
            /** @type {HTMLElement | null} */ (
              figures.children[firstNew]?.querySelector(".core")
            )?.focus();
          }),
        ),
    );
  };
  drawHosts();
  return [
    card(
      "Placement",
      [
        "Each box is a core, with its rank above and its CPUs below.",
        listedRanks.length < data.run.ranks &&
          ` This page has room for ${formatCount(listedRanks.length)} of the ranks, ` +
            `so cores in use may look empty.`,
      ],
      hosts.length > HOSTS_AT_A_TIME &&
        el(
          "div",
          { class: "controls" },
          searchBox("Filter hosts", "", text => {
            filter = text.trim().toLowerCase();
            drawHosts();
          }),
        ),
      legend([
        ["var(--program)", "one rank"],
        ["var(--mpi)", "×N: N ranks may run there"],
        ["var(--inset)", "no rank"],
      ]),
      figures,
    ),
  ];
}

views.push({ id: "placement", title: "Placement", draw: drawPlacementView });
