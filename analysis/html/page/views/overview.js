// The first screen: the account of all ranks' time, what to fix, and how efficient the run was.

/**
 * Kinds of loss with one sort of cure share a colour.
 * @type {[colour: string, name: string, kinds: string[]][]}
 */
const LOSS_FAMILIES = [
  [
    "waiting",
    "Waiting for others",
    ["late_arrival", "late_sender", "late_receiver", "lock_contention", "load_imbalance"],
  ],
  ["transfer", "MPI itself", ["transfer", "small_messages", "polling", "repeated_setup"]],
  ["threads", "Idle threads", ["serial_section", "thread_imbalance"]],
  ["system", "The system", ["io", "page_faults", "blocked", "slow_host", "placement", "suspended"]],
  ["open", "Calls that did not return", ["deadlock", "incomplete"]],
];

/** A smaller kind without a finding is only listed. */
const LEAST_TILE_SHARE = 0.01;

/**
 * @typedef {object} AccountPart
 * @property {string} name
 * @property {string} family
 * @property {string} colour
 * @property {number} seconds
 * @property {Figure} share
 * @property {Finding[]} findings those that are mostly of this kind
 * @property {string} address
 * @property {boolean} isChosen
 */

/**
 * @param {LossKind | undefined} chosen
 * @returns {AccountPart[]}
 */
function accountParts(chosen) {
  const { total_s, useful_s, kinds } = data.account;
  const useful = {
    name: "useful work",
    family: "The program's own work, outside MPI",
    colour: "compute",
    seconds: useful_s,
    share: ratio(useful_s, total_s),
    findings: [],
    address: address("functions", {}),
    isChosen: false,
  };
  const losses = kinds.map(row => {
    const family = LOSS_FAMILIES.find(([, , members]) => members.includes(row.kind));
    return {
      name: formatKind(row.kind),
      family: family?.[1] ?? "",
      colour: family?.[0] ?? "boundary",
      seconds: row.cost_s,
      share: row.share,
      findings: row.findings.map(at => findings[at]).filter(({ kind }) => kind === row.kind),
      address: address("overview", { loss: row === chosen ? null : row.kind }),
      isChosen: row === chosen,
    };
  });
  return [useful, ...losses];
}

/**
 * Savings do not add up, so a kind with several findings gives that of the best.
 * @param {AccountPart} part
 */
function partSaving(part) {
  const [best] = [...part.findings].sort((a, b) => (b.saving_s ?? -1) - (a.saving_s ?? -1));
  return best ? savingText(best) : "";
}

/** @param {AccountPart} part */
function accountSegment(part) {
  const share = estimated(formatPercent(part.share));
  return withTooltip(
    el(
      "a",
      {
        href: part.address,
        class: `ink-${part.colour}`,
        tabindex: -1,
        "aria-current": part.isChosen && "true",
        style: `flex-grow:${1000 * (part.share ?? 0)};background:var(--${part.colour})`,
      },
      (part.share ?? 0) > 0.008 * (part.name.length + 2) && part.name,
    ),
    () => [`${part.name}: ${share}`, formatEstimate(part.seconds), part.family, partSaving(part)],
  );
}

/** @param {AccountPart} part */
function accountTile(part) {
  return el(
    "li",
    { style: `border-color:var(--${part.colour})` },
    el(
      "a",
      { href: part.address, "aria-current": part.isChosen && "true" },
      el("strong", {}, estimated(formatPercent(part.share))),
      el("span", {}, part.name),
      el("small", {}, formatEstimate(part.seconds)),
      partSaving(part) && el("small", { class: "saving" }, partSaving(part)),
    ),
  );
}

/** @param {LossKind | undefined} chosen */
function accountCard(chosen) {
  const parts = accountParts(chosen);
  const tiles = parts.filter(
    (part, index) => !index || (part.share ?? 0) >= LEAST_TILE_SHARE || part.findings.length > 0,
  );
  const small = parts.filter(part => !tiles.includes(part));
  return card(
    "Where the time went",
    `All ranks' time is ${formatSeconds(data.account.total_s)}: the longest rank's, times ` +
      `${counted(data.account.ranks, "measured rank")}. Choose a part for its causes.` +
      timeBesides(),
    el(
      "div",
      { class: chosen ? "account has-choice" : "account", "aria-hidden": "true" },
      parts.filter(part => (part.share ?? 0) >= 0.001).map(accountSegment),
    ),
    el("ul", { class: "shares" }, tiles.map(accountTile)),
    small.length > 0 &&
      el(
        "p",
        { class: "note footer" },
        `Under ${100 * LEAST_TILE_SHARE}% each: `,
        small.flatMap(({ address: href, name }, i) => [i > 0 && ", ", el("a", { href }, name)]),
      ),
  );
}

function findingsCard() {
  const { lost_s, total_s } = data.account;
  if (findings.length === 0) {
    const share = ratio(lost_s, total_s) ?? 0;
    return card(
      "Findings",
      "",
      el(
        "p",
        { class: share < 0.1 && "all-clear" },
        `None. ${formatPercent(share)} of all ranks' time was lost`,
        share < 0.1 ? "." : ", but this profile does not say why.",
      ),
    );
  }
  const [first, rest] = [findings.slice(0, 3), findings.slice(3)];
  return card(
    "Findings",
    "Costliest first, with the time lost over all ranks.",
    findingList(first),
    rest.length > 0 &&
      el("details", {}, el("summary", {}, `${rest.length} more`), findingList(rest)),
  );
}

/** @param {LossKind} chosen */
function lossKindCard(chosen) {
  /** @type {Column<Loss>[]} */
  const columns = [
    figureColumn("Cost", loss => loss.cost_s, formatEstimate),
    { title: "By ranks", value: formatRanks },
    {
      title: "In function",
      style: "code",
      value: loss => loss.function,
      cell: loss => functionLink(loss.function, loss.function),
    },
    {
      title: "First felt in",
      value: loss => loss.site?.function ?? null,
      cell: ({ site }) => site && [`${site.function} `, placeLink(site.file, site.line)],
    },
  ];
  const { rows, total } = data.losses;
  const node = card(
    `Lost to ${formatKind(chosen.kind)}`,
    [
      chosen.findings.length === 0 && "No one cause of it is a finding. ",
      total > rows.length && `This page has the ${rows.length} costliest rows of the account. `,
      link("overview", {}, "Back to all findings"),
    ],
    findingList(chosen.findings.map(index => findings[index])),
    dataTable(
      columns,
      rows.filter(loss => loss.kind === chosen.kind),
      { pageSize: 6 },
    ),
  );
  node.classList.add("marked");
  return node;
}

function efficiencyCard() {
  /** @type {[keyof Efficiency, string, string][]} */
  const kinds = [
    ["parallel", "Parallel", "share of the time outside MPI"],
    ["load_balance", "Load balance", "mean work against the most"],
    ["communication", "Communication", "the most work against the run time"],
  ];
  if (data.efficiency.openmp !== null) {
    kinds.push(
      ["openmp", "OpenMP", "useful share of the teams' time outside MPI, sampled"],
      ["hybrid", "Hybrid", "parallel times OpenMP"],
    );
  }
  return card(
    "Efficiency",
    "",
    kinds.map(([key, name, meaning]) =>
      el(
        "div",
        { class: "efficiency", id: `efficiency-${key}` },
        el("span", {}, name, el("small", {}, meaning)),
        el("strong", {}, figureText(formatPercent(data.efficiency[key]))),
        meter(data.efficiency[key], "compute"),
      ),
    ),
  );
}

function timeBesides() {
  /** @type {[Figure, string][]} */
  const parts = [
    [data.time.before_init_s, "before the measurement"],
    [data.time.finalize_s, "in MPI_Finalize"],
    [data.time.children_cpu_s, "of CPU time in child processes"],
    [data.time.unmeasured_cpu_s, "of CPU time in unmeasured threads"],
  ];
  const notable = parts.filter(([seconds]) => (ratio(seconds, data.run.wall_s) ?? 0) > 0.01);
  const phrases = notable.map(([seconds, what]) => `${formatSeconds(seconds)} ${what}`);
  return phrases.length > 0 ? ` Besides: ${phrases.join(", ")}.` : "";
}

function rankSplitCard() {
  const { wait_instances: calls, wait_exact: isExact } = data.time;
  const basis = isExact
    ? "exact, from the whole trace"
    : calls && `estimated (≈) from ${counted(calls, "call")}`;
  return card(
    "By rank",
    "Compute is all of the program's time outside MPI." + (basis ? ` Waiting is ${basis}.` : ""),
    rankBars(),
    splitLegend(),
  );
}

const OVERVIEW_ROWS = 6;

function hottestFunctionsCard() {
  const measure = data.calls.measures[0];
  if (!measure) return noSamplesCard();
  const rows = data.calls.overview.map(([index, self, calledAs]) => ({
    func: { ...functions[index], name: calledAs ?? functions[index].name },
    self,
    total: self,
    spread: null,
  }));
  const { name, self, selfShare } = functionColumns(measure);
  return card(
    "Hottest functions",
    [
      `The program's own and its library calls, by ${measure.name}. `,
      link("functions", {}, "All functions"),
    ],
    dataTable([name, self, selfShare], rows),
  );
}

function dominantLibraryCards() {
  const measure = data.calls.measures[0];
  if (!measure?.modules.some(row => row.dominant)) return [];
  return [modulesCard(measure, measure.modules.slice(0, 3))];
}

function costliestSitesCard() {
  if (data.sites.rows.length === 0) return noMpiCard();
  const { call, place, time, wait } = siteColumns();
  return card(
    "Costliest MPI calls",
    ["By call site. ", link("mpi", {}, "All call sites")],
    dataTable([call, place, time, wait], data.sites.rows.slice(0, OVERVIEW_ROWS)),
  );
}

/** @param {URLSearchParams} settings */
function drawOverview(settings) {
  const chosen = data.account.kinds.find(row => row.kind === settings.get("loss"));
  return [
    accountCard(chosen),
    el(
      "div",
      { class: "columns lead" },
      chosen ? lossKindCard(chosen) : findingsCard(),
      efficiencyCard(),
    ),
    rankSplitCard(),
    el("div", { class: "columns" }, hottestFunctionsCard(), costliestSitesCard()),
    ...dominantLibraryCards(),
  ];
}

views.push({ id: "overview", title: "Overview", beginsGroup: true, draw: drawOverview });
