// The program's named regions, nested as they ran.

/** @typedef {Region & {depth: number}} NestedRegion */

/** Each region after its parent, and siblings costliest first. */
function nestedRegions() {
  const { rows } = data.regions;
  const paths = new Set(rows.map(region => region.path));
  const children = groupBy(rows, ({ path, parent }) =>
    parent && paths.has(parent) && parent.length < path.length ? parent : null,
  );
  /** @type {(parent: string | null, depth: number) => NestedRegion[]} */
  const below = (parent, depth) => {
    const siblings = children.get(parent) ?? [];
    children.delete(parent); // two paths of invalid bytes can read alike
    return siblings.flatMap(region => [{ ...region, depth }, ...below(region.path, depth + 1)]);
  };
  return below(null, 0);
}

/**
 * The columns that compare ranks.
 * @param {NestedRegion[]} regions
 * @returns {Column<NestedRegion>[]}
 */
function regionBalanceColumns(regions) {
  if (data.run.ranks_measured < 2) return [];
  return [
    spreadColumn(region => timeSpread(region.spread), regions, formatSeconds),
    figureColumn("Load balance", region => region.efficiency.load_balance, formatPercent),
    figureColumn("Communication", region => region.efficiency.communication, formatPercent),
  ];
}

function parallelRegionsCards() {
  const { rows, total } = data.parallelRegions;
  if (rows.length === 0) return [];
  /** @type {Column<ParallelRegion>[]} */
  const columns = [
    {
      title: "In function",
      style: "name",
      value: region => region.function ?? "",
      cell: region => region.function ?? "",
    },
    {
      title: "At",
      value: region => region.file ?? "",
      cell: region => placeLink(region.file, region.line),
    },
    figureColumn("Time", region => region.time_s, formatSeconds),
    figureColumn("Efficiency", region => region.efficiency, formatPercent),
    figureColumn("Load balance", region => region.load_balance, formatPercent),
    figureColumn("Idle", region => region.idle_s, formatSeconds),
    figureColumn("Locks", region => region.lock_s, formatSeconds),
  ];
  return [
    card(
      "OpenMP parallel regions",
      "Estimated from samples. Idle time and waiting for locks are summed over threads.",
      dataTable(columns, rows, { total }),
    ),
  ];
}

function drawRegionsView() {
  const regions = nestedRegions();
  if (regions.length === 0) {
    if (data.parallelRegions.rows.length > 0) return parallelRegionsCards();
    return [
      absentCard(
        "No regions",
        "Mark parts of the program with instr_region_begin and instr_region_end, " +
          "or use the kokkos or openmp plugin.",
      ),
    ];
  }
  /** @type {Column<NestedRegion>[]} */
  const columns = [
    {
      title: "Region",
      style: "name",
      value: region => region.path,
      cell: ({ name, depth, mismatches }) =>
        el(
          "span",
          { style: `margin-left:${1.2 * depth}em` },
          name,
          Boolean(mismatches) &&
            el("span", { class: "alarm" }, ` (${counted(mismatches ?? 0, "mismatched end")})`),
        ),
    },
    figureColumn("Calls", region => region.calls, formatCount),
    figureColumn("Time", region => region.time_s, formatSeconds),
    figureColumn("In MPI", region => region.mpi_s, formatSeconds),
    ...regionBalanceColumns(regions),
    ...(data.efficiency.openmp === null
      ? []
      : [figureColumn("OpenMP", (/** @type {Region} */ r) => r.efficiency.openmp, formatPercent)]),
    ...counterColumns(data.metrics, (/** @type {Region} */ region, name) => region.metrics[name]),
    ...counterColumns(data.counters, (/** @type {Region} */ region, name) => region.counters[name]),
  ];
  return [
    card(
      "Regions",
      "Summed over ranks and threads, each with the regions inside it.",
      dataTable(columns, regions, { total: data.regions.total }),
    ),
    ...parallelRegionsCards(),
  ];
}

views.push({ id: "regions", title: "Regions", draw: drawRegionsView });
