// The first screen: what to fix, how efficient the run was, and where its time went.

/**
 * Links to what bears a finding out, the most direct first.
 * @param {Finding} finding
 */
function evidenceLinks(finding) {
  const { site, evidence } = finding;
  const ranks = formatList(finding.ranks.slice(0, 2000));
  const siteIndex = data.sites.rows.findIndex(
    row =>
      site &&
      row.function === site.function &&
      row.file === site.file &&
      row.line === site.line &&
      row.caller === site.caller,
  );
  const cause = functions.find(func => func.fullName === finding.function);
  const hasSource = finding.file && sourceText.get(finding.file)?.has(finding.line ?? 0);
  /** @type {[sections: string[], node: Child][]} */
  const candidates = [
    [
      ["mpi_sites", "message_sizes"],
      siteIndex >= 0
        ? link("mpi", { site: siteIndex }, `${site?.function} call site`)
        : ["mpi_sites", "message_sizes"].includes(evidence) && link("mpi", {}, "MPI calls"),
    ],
    [
      ["functions"],
      cause
        ? link("functions", { name: cause.fullName }, cause.name)
        : evidence === "functions" && link("functions", {}, "Functions"),
    ],
    [[], hasSource && placeLink(finding.file, finding.line)],
    [
      ["ranks", "positions"],
      (ranks || evidence === "ranks" || evidence === "positions") &&
        link("ranks", { ranks }, evidence === "positions" ? "Open calls" : "Ranks"),
    ],
    [["placement"], evidence === "placement" && link("placement", { ranks }, "Placement")],
    [["parallel_regions"], evidence === "parallel_regions" && link("regions", {}, "Regions")],
    [["memory"], evidence === "memory" && link("timeline", {}, "Memory over time")],
    [["quality"], evidence === "quality" && link("run", {}, "Data quality")],
  ];
  return candidates
    .sort(([a], [b]) => Number(b.includes(evidence)) - Number(a.includes(evidence)))
    .map(([, node]) => node);
}

/** @param {Finding} finding */
function findingItem(finding) {
  return el(
    "li",
    { class: "finding" },
    el(
      "div",
      { class: "price" },
      el("strong", {}, finding.cost_s === null ? "!" : formatEstimate(finding.cost_s)),
      el("span", {}, finding.kind.replace(/_/g, " ")),
    ),
    el(
      "div",
      {},
      el("p", {}, finding.text),
      finding.saving_s !== null &&
        el("p", {}, `A fix would shorten the run by ${formatEstimate(finding.saving_s)}.`),
      el("p", { class: "evidence" }, evidenceLinks(finding)),
    ),
  );
}

function findingsCard() {
  if (data.findings.length === 0) {
    return card(
      "Findings",
      "",
      el(
        "p",
        { class: "all-clear" },
        "Nothing stands out: no cause loses much of the time.",
      ),
    );
  }
  const [first, rest] = [data.findings.slice(0, 3), data.findings.slice(3)];
  return card(
    "Findings",
    "Costliest first, with the time lost over all ranks.",
    el("ol", { class: "findings" }, first.map(findingItem)),
    rest.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, `${rest.length} more`),
        el("ol", { class: "findings" }, rest.map(findingItem)),
      ),
  );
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

function timeSplitCard() {
  const parts = timeParts(data.time);
  const whole = sum(parts.map(part => part.value)) ?? 0;
  const waitInstances = data.time.wait_instances;
  const basis = waitInstances
    ? ` Waiting is estimated (≈) from ${counted(waitInstances, "call")}.`
    : "";
  return card(
    "Where the time went",
    `Summed over ranks. Compute is the program's time outside MPI.${basis}${timeBesides()}`,
    el(
      "div",
      { class: "split" },
      el(
        "div",
        {},
        stackedBar(parts, whole),
        el(
          "ul",
          { class: "shares" },
          parts.map(part =>
            el(
              "li",
              { style: `border-color:var(--${part.colour})` },
              el("strong", {}, partFigure(part, formatPercent(ratio(part.value, whole)))),
              el("span", {}, part.name),
              el("small", {}, partFigure(part, formatSeconds(part.value))),
            ),
          ),
        ),
      ),
      rankBars(),
    ),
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
    [`The program's own and its library calls, by ${measure.name}. `, link("functions", {}, "All functions")],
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

views.push({
  id: "overview",
  title: "Overview",
  draw: () => [
    el("div", { class: "columns lead" }, findingsCard(), efficiencyCard()),
    timeSplitCard(),
    el("div", { class: "columns" }, hottestFunctionsCard(), costliestSitesCard()),
    ...dominantLibraryCards(),
  ],
});
