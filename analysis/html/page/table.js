// Tables that sort, filter, and show their rows a screenful at a time.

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

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {TableOptions<Row>} options
 */
function dataTable(columns, rows, { sortBy = -1, pageSize = 40, total, isMarked, controls } = {}) {
  const body = el("tbody");
  const footer = el("p", { class: "note footer" });
  let direction = -1,
    filter = "",
    shown = pageSize;
  const headings = columns.map((column, index) =>
    el(
      "th",
      { scope: "col", class: column.style, title: column.help },
      button(column.title, () => {
        direction = index === sortBy ? -direction : column.style === "number" ? -1 : 1;
        sortBy = index;
        drawRows();
      }),
    ),
  );

  function chosenRows() {
    const chosen = rows.filter(
      row =>
        !filter ||
        columns.some(column => {
          const value = column.value(row);
          return (
            column.style !== "number" &&
            String(value ?? "")
              .toLowerCase()
              .includes(filter)
          );
        }),
    );
    const key = columns[sortBy]?.value;
    return key ? chosen.sort((a, b) => compareCells(key(a), key(b), direction)) : chosen;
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
          { class: isMarked?.(row) && "marked" },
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
    shown *= 3;
    drawRows();
    more.focus();
  });
  const search =
    rows.length > 12 &&
    searchBox("Filter rows", "", text => {
      filter = text.trim().toLowerCase();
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
