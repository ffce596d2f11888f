// The program's named regions, nested as they ran.

/** @typedef {Region & {above: NestedRegion | null, depth: number}} NestedRegion */

function nestedRegions() {
  /** @type {NestedRegion[]} */
  const regions = data.regions.rows.map(region => ({ ...region, above: null, depth: 0 }));
  const byPath = new Map(regions.map(region => [region.path, region]));
  for (const region of [...regions].sort((a, b) => a.path.length - b.path.length)) {
    const parent = byPath.get(region.parent ?? "");
    if (parent && parent.path.length < region.path.length) {
      region.above = parent;
      region.depth = parent.depth + 1;
    }
  }
  return regions;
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

function drawRegionsView() {
  const regions = nestedRegions();
  if (regions.length === 0) {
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
      dataTable(columns, regions, { total: data.regions.total, parentOf: region => region.above }),
    ),
  ];
}

views.push({ id: "regions", title: "Regions", draw: drawRegionsView });
