// MPI time and waiting, by the call path that led to the call.

function drawPathsView() {
  const { rows, total } = data.mpiPaths;
  if (rows.length === 0) return [noMpiCard()];
  /**
   * @type {(title: string, key: "calls" | "time_s",
   *   format: (value: Figure) => string) => Column<MpiPath>}
   */
  const sampled = (title, key, format) => ({
    title,
    style: "number",
    value: row => row[key],
    cell: row => figureText(row.estimated ? estimated(format(row[key])) : format(row[key])),
  });
  /** @type {Column<MpiPath>[]} */
  const columns = [
    { title: "Call", value: row => row.function },
    pathColumn(),
    sampled("Calls", "calls", formatCount),
    sampled("Time", "time_s", formatSeconds),
    figureColumn("Waiting", row => row.wait_s, formatEstimate),
  ];
  return [
    card(
      "MPI call paths",
      "Summed over ranks and threads. Where paths were sampled (≈), they share out " +
        "the exact totals of their call site.",
      dataTable(columns, rows, { sortBy: 3, total, pageSize: 20 }),
    ),
  ];
}

views.push({ id: "paths", title: "Call paths", draw: drawPathsView });
