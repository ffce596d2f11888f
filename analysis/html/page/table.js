// Tables that sort, filter, and show their rows a screenful at a time. The address keeps all
// three.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | Figure} value what it sorts by; texts are also filtered by
 * @property {(row: Row) => Child | Child[]} [cell] what it shows, if not the value as it is
 * @property {string} [style] "number" sorts downward first; "name" and "code" may be cut short;
 *   "prose" wraps
 * @property {string} [help]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {number} [sortBy] a column's index; by default the rows keep their order
 * @property {number} [pageSize]
 * @property {number} [total] how many rows there were before the page's data was cut
 * @property {(row: Row) => boolean} [isMarked]
 * @property {(row: Row) => Row | null} [parentOf] nests the rows, which then sort among siblings
 * @property {Child[]} [controls] beside the filter
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Figure} value
 * @param {(value: Figure) => string} format
 * @param {string} [help]
 * @returns {Column<Row>}
 */
function figureColumn(title, value, format, help) {
  return { title, value, help, style: "number", cell: row => figureText(format(value(row))) };
}

/** @param {string} text */
function figureText(text) {
  return text === NOT_MEASURED
    ? el("span", { class: "absent", title: "not measured" }, text)
    : text;
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Figure} share from 0 to 1
 * @param {(row: Row) => string} colour the name of a colour variable
 * @returns {Column<Row>}
 */
function shareColumn(title, share, colour) {
  return {
    title,
    value: share,
    style: "number",
    cell: row => [figureText(formatPercent(share(row))), meter(share(row), colour(row))],
  };
}

/**
 * Sorts by how far the greatest rank is above the mean.
 * @template Row
 * @param {(row: Row) => Spread | null} spreadOf
 * @param {Row[]} rows
 * @param {(value: Figure) => string} format
 * @returns {Column<Row>}
 */
function spreadColumn(spreadOf, rows, format) {
  const scale = greatest(rows.map(row => spreadOf(row)?.[2] ?? null));
  return {
    title: "Spread over ranks",
    style: "number",
    help: "From the least to the most of any rank, with a mark at the mean",
    value: row => {
      const spread = spreadOf(row);
      return spread && spread[2] - spread[1];
    },
    cell: row => {
      const spread = spreadOf(row);
      return spread ? spreadBar(spread, scale, format) : figureText(NOT_MEASURED);
    },
  };
}

/**
 * A column for each of the counters or metrics that has a value.
 * @template Row
 * @param {Counter[]} counters
 * @param {(row: Row, name: string) => Figure | undefined} valueOf
 * @returns {Column<Row>[]}
 */
function counterColumns(counters, valueOf) {
  return counters
    .filter(counter => counter.value !== null)
    .map(counter =>
      figureColumn(
        counter.name,
        row => valueOf(row, counter.name) ?? null,
        counterFormat(counter),
        counter.formula,
      ),
    );
}

/**
 * What was not measured goes last in both directions.
 * @param {string | Figure} a
 * @param {string | Figure} b
 * @param {number} direction
 */
function compareCells(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === "number" && typeof b === "number") return direction * (a - b);
  return direction * naturalOrder.compare(String(a), String(b));
}
const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function tableCell(column, row) {
  const value = column.value(row);
  const content = column.cell ? column.cell(row) : String(value ?? "");
  const mayBeCut = column.style === "name" || column.style === "code";
  return el("td", { class: column.style, title: mayBeCut && String(value ?? "") }, content);
}

/** Of a call path; the outer ones open on request. */
const SHOWN_FRAMES = 3;

/**
 * @template {CallPath} Row
 * @param {(row: Row) => string | null} [callee] what the path's last function called
 * @returns {Column<Row>}
 */
function pathColumn(callee) {
  /** @type {(row: Row) => string[]} */
  const frames = row => [
    ...(row.isCut ? ["…"] : []),
    ...row.path.map((name, i) => (row.lines[i] ? `${name} (${row.lines[i]})` : name)),
    ...[callee?.(row) ?? ""].filter(Boolean),
  ];
  return {
    title: "Call path",
    style: "prose path",
    value: row => frames(row).join(" > "),
    cell: row => {
      const all = frames(row);
      const inner = all.slice(-SHOWN_FRAMES, -1).map(frame => `${frame} > `);
      const shown = [el("span", { class: "outer" }, inner), all[all.length - 1]];
      if (all.length <= SHOWN_FRAMES) return shown;
      const outer = `Under ${all.slice(0, -SHOWN_FRAMES).join(" > ")}`;
      return el("details", { class: "outer" }, el("summary", {}, shown), outer);
    },
  };
}

/**
 * Each row after its parent, and siblings in the order that they have. Rows bring their ancestors.
 * @template Row
 * @param {Row[]} sorted all rows
 * @param {Row[]} chosen
 * @param {(row: Row) => Row | null} parentOf
 */
function nestRows(sorted, chosen, parentOf) {
  const needed = new Set(chosen);
  for (const row of needed) needed.add(parentOf(row) ?? row);
  const children = groupBy(
    sorted.filter(row => needed.has(row)),
    parentOf,
  );
  /** @type {(parent: Row | null) => Row[]} */
  const below = parent => (children.get(parent) ?? []).flatMap(row => [row, ...below(row)]);
  return below(null);
}

/** @type {Set<string>} those of the present view */
const tableNames = new Set();

/**
 * A table's name in the address: that of its first column, with a number if it is taken.
 * @param {string} title
 */
function newTableName(title) {
  const word = title.toLowerCase().replace(/\W+/g, "-");
  let name = word;
  for (let number = 2; tableNames.has(name); number++) name = word + number;
  tableNames.add(name);
  return name;
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {TableOptions<Row>} options
 */
function dataTable(columns, rows, options = {}) {
  const { pageSize = 40, total, isMarked, parentOf, controls } = options;
  const name = newTableName(columns[0].title);
  /** @type {(setting: string) => string} */
  const kept = setting => currentRoute().settings.get(`${name}.${setting}`) ?? "";
  const keptColumn = columns.findIndex(({ title }) => title === kept("sort"));
  let sortBy = keptColumn >= 0 ? keptColumn : (options.sortBy ?? -1),
    direction = kept("order") === "up" ? 1 : -1,
    filter = kept("filter"),
    shown = Math.max(pageSize, Number(kept("rows")) || 0);

  const body = el("tbody");
  const footer = el("p", { class: "note footer" });
  const headings = columns.map((column, index) =>
    el(
      "th",
      { scope: "col", class: column.style, title: column.help },
      button(column.title, () => {
        direction = index === sortBy ? -direction : column.style === "number" ? -1 : 1;
        sortBy = index;
        remember({ [`${name}.sort`]: column.title, [`${name}.order`]: direction > 0 ? "up" : "" });
        drawRows();
      }),
    ),
  );

  function chosenRows() {
    const key = columns[sortBy]?.value;
    const sorted = key ? [...rows].sort((a, b) => compareCells(key(a), key(b), direction)) : rows;
    const matches = textMatcher(filter);
    const texts = columns.filter(column => column.style !== "number");
    const chosen = matches
      ? sorted.filter(row => texts.some(column => matches(String(column.value(row) ?? ""))))
      : sorted;
    return parentOf ? nestRows(sorted, chosen, parentOf) : chosen;
  }

  function drawRows() {
    const chosen = chosenRows();
    const firstMarked = isMarked ? chosen.findIndex(isMarked) : -1;
    const visible = chosen.filter((_, index) => index < shown || index === firstMarked);
    headings.forEach((heading, index) =>
      heading.setAttribute(
        "aria-sort",
        index !== sortBy ? "none" : direction > 0 ? "ascending" : "descending",
      ),
    );
    refill(
      body,
      visible.map(row =>
        el(
          "tr",
          { class: isMarked?.(row) && "marked", tabindex: -1 },
          columns.map(column => tableCell(column, row)),
        ),
      ),
    );
    refill(
      footer,
      chosen.length === 0 && "No rows. ",
      visible.length < chosen.length && [
        `${formatCount(visible.length)} of ${formatCount(chosen.length)} rows `,
        more,
      ],
      total !== undefined &&
        total > rows.length &&
        ` This page has room for ${formatCount(rows.length)} of the run's ${formatCount(total)}.`,
    );
  }

  const more = button("Show more", () => {
    const firstNew = shown;
    shown *= 3;
    remember({ [`${name}.rows`]: shown });
    drawRows();
    body.rows[firstNew]?.focus();
  });
  const search =
    (rows.length > 12 || filter !== "") &&
    searchBox("Filter rows", filter, text => {
      filter = text;
      remember({ [`${name}.filter`]: text });
      drawRows();
    });
  drawRows();
  return el(
    "div",
    {},
    (search || controls) && el("div", { class: "controls" }, controls, search),
    el(
      "div",
      { class: "scroller" },
      el("table", {}, el("thead", {}, el("tr", {}, headings)), body),
    ),
    footer,
  );
}
