// Each rank's memory against its limit, its course over time, and the call paths that allocate it.

/** @param {Figure} bytes a second */
function formatGrowth(bytes) {
  return bytes === null ? NOT_MEASURED : estimated(`${formatBytes(Math.round(bytes))}/s`);
}

/** @param {MemoryUse} use */
function memoryState({ out_of_memory, growing, exhausted_in_s }) {
  if (out_of_memory) return `${out_of_memory === "likely" ? "likely " : ""}killed for memory`;
  if (!growing) return growing === null ? "too short to judge" : "steady";
  return exhausted_in_s === null ? "growing" : `growing; full in ${formatEstimate(exhausted_in_s)}`;
}

function rankMemoryCard() {
  const { rows, total } = data.memory;
  if (rows.length === 0) return absentCard("No memory figures", "The os plugin recorded none.");
  const highest = greatest(rows.map(use => use.peak_bytes));
  /** @type {Column<MemoryUse>[]} */
  const columns = [
    rankColumn,
    { title: "Host", value: use => use.host },
    {
      title: "Peak",
      style: "number",
      value: use => use.peak_bytes,
      cell: ({ peak_bytes }) => [
        figureText(formatBytes(peak_bytes)),
        meter(ratio(peak_bytes, highest), "compute"),
      ],
    },
    figureColumn("Resident", use => use.resident_bytes, formatBytes, "At the last flush"),
    figureColumn("Growth", use => use.growth, formatGrowth),
    figureColumn("Limit", use => use.limit_bytes, formatBytes, "Of its cgroup, or of its host"),
    figureColumn("Available", use => use.available_bytes, formatBytes, "Under that limit"),
    {
      title: "State",
      value: memoryState,
      cell: use =>
        el("span", { class: use.growing || use.out_of_memory ? "alarm" : "" }, memoryState(use)),
    },
  ];
  return card(
    "Memory by rank",
    "Resident memory. Ranks that grow come first, and then the highest peaks.",
    dataTable(columns, rows, { total, pageSize: 12 }),
  );
}

function heapCard() {
  const { rows, total } = data.heap;
  if (rows.length === 0) {
    return absentCard(
      "No allocations by call path",
      "The heap plugin sampled none, or was off; --plugins heap turns it on.",
    );
  }
  /** @type {(bytes: Figure) => string} */
  const format = bytes => estimated(formatBytes(bytes));
  /** @type {Column<HeapPath>[]} */
  const columns = [
    pathColumn(),
    figureColumn("Allocated", row => row.allocated_bytes, format),
    figureColumn("Still live", row => row.live_bytes, format, "At the last flush"),
    figureColumn("Growth", row => row.growth, formatGrowth),
  ];
  return card(
    "Heap by call path",
    "From sampled allocations, summed over ranks; fastest growing first.",
    dataTable(columns, rows, { total, pageSize: 12 }),
  );
}

function drawMemoryView() {
  const levels = data.series.rows.filter(series => series.unit === "bytes" && !series.isRate);
  return [
    findingsOfKinds(["memory_growth", "out_of_memory", "page_faults"]),
    rankMemoryCard(),
    levels.length > 0 &&
      card("Memory over time", BAND_NOTE, el("div", { class: "tiles" }, levels.map(seriesChart))),
    heapCard(),
  ];
}

views.push({ id: "memory", title: "Memory", draw: drawMemoryView });
