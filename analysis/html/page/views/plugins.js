// Any plugin's tables, drawn from their own descriptions.

/**
 * @param {Table} table
 * @param {number} index
 * @returns {Column<TableRow>}
 */
function describedColumn(table, index) {
  const { name, unit, description, merge } = table.columns[index];
  const isKey = merge === "key" && (table.merged || !unit);
  const isFigure = !isKey && table.rows.every(row => typeof row.cells[index] !== "string");
  const column = {
    title: name,
    help: table.merged && !isKey ? `${description} (${merge})` : description,
    value: (/** @type {TableRow} */ row) => row.cells[index],
  };
  if (!isFigure) return column;
  /** @type {(value: Figure) => string} */
  const format = value => formatValue(value, unit);
  return {
    ...column,
    style: "number",
    cell: ({ cells, spreads }) => {
      const text = figureText(format(/** @type {Figure} */ (cells[index]))),
        spread = spreads[index];
      if (!spread || data.run.ranks_measured < 2) return text;
      return withTooltip(el("span", { class: "has-spread", tabindex: 0 }, text), () => [
        `${name} over ranks`,
        ...describeSpread(spread, format),
      ]);
    },
  };
}

/**
 * A table with no keys reads better with a line for each value.
 * @param {Table} table
 */
function valueList(table) {
  const [{ cells, spreads }] = table.rows;
  const values = table.columns.map((column, index) => ({
    ...column,
    cell: cells[index],
    spread: spreads[index],
  }));
  /** @type {Column<(typeof values)[number]>[]} */
  const columns = [
    { title: "Name", value: row => row.name },
    {
      title: "Value",
      style: "number",
      value: row => row.cell,
      cell: ({ cell, unit }) =>
        typeof cell === "string" ? cell : figureText(formatValue(cell, unit)),
    },
    { title: "Merged as", value: row => (row.merge === "last" ? "first rank's" : row.merge) },
    {
      title: "Over ranks",
      style: "prose",
      value: ({ spread, unit }) =>
        spread && describeSpread(spread, value => formatValue(value, unit)).join(", "),
    },
    { title: "Meaning", style: "prose", value: row => row.description },
  ];
  return dataTable(columns, values);
}

/** @param {Table} table */
function pluginTableCard(table) {
  const isOneRecord =
    table.merged &&
    table.rows.length === 1 &&
    table.columns.every(column => column.merge !== "key");
  const merging = table.perNode
    ? "Merged over hosts, each counted once."
    : "Merged over ranks and threads.";
  return card(
    table.name,
    `${table.description.replace(/[^.]$/, "$&.")} ${table.merged ? merging : "As recorded."}`,
    Boolean(table.lost) &&
      el(
        "p",
        { class: "notice" },
        `${counted(table.lost ?? 0, "row")} dropped or folded for lack of room.`,
      ),
    table.keptLevel > 0 &&
      el("p", { class: "notice" }, `Thinned to one row in ${2 ** table.keptLevel}.`),
    isOneRecord
      ? valueList(table)
      : dataTable(
          table.columns.map((_, index) => describedColumn(table, index)),
          table.rows,
          { total: table.total, pageSize: 15 },
        ),
  );
}

function drawPluginsView() {
  if (data.tables.length > 0) return data.tables.map(pluginTableCard);
  return [
    absentCard("No plugin tables", "Add plugins with INSTR_PLUGINS; instr plugins lists them."),
  ];
}

views.push({ id: "plugins", title: "Plugins", beginsGroup: true, draw: drawPluginsView });
