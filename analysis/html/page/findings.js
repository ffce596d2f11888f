// Findings, as several views list them.

/**
 * A link to a function's row, if the page has one.
 * @param {string | null} fullName
 * @param {string | null} otherwise
 */
function functionLink(fullName, otherwise) {
  const func = functions.find(each => each.fullName === fullName);
  return func ? link("functions", { name: func.fullName }, func.name) : otherwise;
}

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
  const hasSource = finding.file && sourceText.get(finding.file)?.has(finding.line ?? 0);
  /** @type {[sections: string[], node: Child][]} */
  const candidates = [
    [
      ["mpi_sites", "message_sizes"],
      siteIndex >= 0
        ? link("mpi", { site: siteIndex }, `${site?.function} call site`)
        : site
          ? link("paths", { "call.filter": `"${site.function}"` }, `${site.function} call paths`)
          : ["mpi_sites", "message_sizes"].includes(evidence) && link("mpi", {}, "MPI calls"),
    ],
    [
      ["functions"],
      functionLink(finding.function, null) ??
        (evidence === "functions" && link("functions", {}, "Functions")),
    ],
    [[], hasSource && placeLink(finding.file, finding.line)],
    [
      ["ranks", "positions"],
      (ranks || evidence === "ranks" || evidence === "positions") &&
        link("ranks", { ranks }, evidence === "positions" ? "Open calls" : "Ranks"),
    ],
    [["placement"], evidence === "placement" && link("placement", { ranks }, "Placement")],
    [["parallel_regions"], evidence === "parallel_regions" && link("threads", {}, "Threads")],
    [["memory"], evidence === "memory" && link("memory", {}, "Memory")],
    [["losses"], finding.kind === "io" && data.files.total > 0 && link("files", {}, "Files")],
    [["quality"], evidence === "quality" && link("run", {}, "Data quality")],
  ];
  return candidates
    .sort(([a], [b]) => Number(b.includes(evidence)) - Number(a.includes(evidence)))
    .map(([, node]) => node);
}

/** @param {Finding} finding */
function windowLink(finding) {
  const index = findings.indexOf(finding);
  return (
    currentRoute().view.id !== "waits" &&
    data.windows.some(row => row.finding === index && row.window) &&
    el("a", { class: "primary", href: address("waits", { finding: index }) }, "See it happen")
  );
}

/** @param {Finding} finding */
function savingText({ saving_s }) {
  if (saving_s === null) return "";
  return saving_s > 0 ? `a fix saves ${formatEstimate(saving_s)}` : "a fix alone saves nothing";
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
      el("span", {}, formatKind(finding.kind)),
    ),
    el(
      "div",
      {},
      el("p", {}, finding.text),
      finding.saving_s !== null &&
        el(
          "p",
          {},
          finding.saving_s > 0
            ? `A fix would shorten the run by ${formatEstimate(finding.saving_s)}.`
            : "A fix of this alone would not shorten the run.",
        ),
      el("p", { class: "evidence" }, windowLink(finding), evidenceLinks(finding)),
    ),
  );
}

/** @param {Finding[]} chosen */
function findingList(chosen) {
  return el("ol", { class: "findings" }, chosen.map(findingItem));
}

/**
 * For the top of the view that has their evidence.
 * @param {string[]} kinds
 */
function findingsOfKinds(kinds) {
  const chosen = findings.filter(finding => kinds.includes(finding.kind));
  return chosen.length > 0 && card("Findings", "", findingList(chosen));
}
