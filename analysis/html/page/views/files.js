// POSIX, stdio and MPI-IO calls, by file and by call path.

/**
 * @template {FileTraffic} Row
 * @param {(row: Row) => boolean} isEstimate
 * @returns {Column<Row>[]}
 */
function fileTrafficColumns(isEstimate) {
  /** @type {[string, (row: Row) => Figure, (value: Figure) => string][]} */
  const figures = [
    ["Time", row => row.time_s, formatSeconds],
    ["Calls", row => row.calls, formatCount],
    ["Read", row => row.bytes_read, formatBytes],
    ["Written", row => row.bytes_written, formatBytes],
    ["A second", row => row.bandwidth, formatBytes],
    [
      "A request",
      row => (row.requests ? Math.round((row.bytes_read + row.bytes_written) / row.requests) : null),
      formatBytes,
    ],
  ];
  return figures.map(([title, value, format]) => ({
    title,
    value,
    style: "number",
    cell: row => figureText(isEstimate(row) ? estimated(format(value(row))) : format(value(row))),
  }));
}

function drawFilesView() {
  /** @type {Column<FileRow>[]} */
  const fileColumns = [
    { title: "File", style: "name", value: row => row.name ?? "unknown" },
    { title: "Interface", value: row => row.interface },
    ...fileTrafficColumns(() => false),
    figureColumn("Opens", row => row.opens, formatCount),
    figureColumn("Syncs", row => row.syncs, formatCount),
  ];
  /** @type {Column<FilePath>[]} */
  const pathColumns = [
    { title: "Call", value: row => row.function },
    pathColumn((/** @type {FilePath} */ row) => row.through),
    ...fileTrafficColumns((/** @type {FilePath} */ row) => row.estimated),
  ];
  return [
    findingsOfKinds(["io"]),
    card(
      "Files",
      "Summed over ranks, so a bandwidth is one rank's.",
      dataTable(fileColumns, data.files.rows, { total: data.files.total, pageSize: 12 }),
    ),
    card(
      "By call path",
      "",
      dataTable(pathColumns, data.filePaths.rows, { total: data.filePaths.total, pageSize: 12 }),
    ),
    ...[...new Set(data.file_interfaces.map(row => row.reason))].map(
      reason => reason !== null && absentCard("Not measured", reason),
    ),
  ];
}

if (data.files.total > 0) views.push({ id: "files", title: "Files", draw: drawFilesView });
