// A grid of cells on a canvas, with labelled axes and a cursor that the pointer or the arrow keys
// move.

/** @typedef {[position: number, text: string]} Tick a position from 0 to 1 along an axis */

/**
 * @typedef {object} HeatMap
 * @property {string} label
 * @property {number} rows
 * @property {number} columns
 * @property {number | null} height in CSS pixels; null for a square
 * @property {Tick[]} rowTicks
 * @property {Tick[]} columnTicks
 * @property {(context: CanvasRenderingContext2D, xs: number[], ys: number[]) => void} paint
 *   gets the pixel edges of the columns and rows
 * @property {(row: number, column: number) => string[]} describe
 * @property {(row: number, column: number) => string} [addressOf] where a click or Enter leads
 * @property {[row: number, column: number]} [marked] the cell that the address names
 */

/** @param {number[]} colour */
function rgb(colour) {
  return `rgb(${colour.map(Math.round).join(",")})`;
}

/**
 * The theme's ramp, which changes steadily in lightness so that it needs no colour vision.
 * @returns {(position: number) => string}
 */
function heatRamp() {
  const stops = [0, 1, 2, 3].map(index => themeColour(`heat${index}`));
  return position => {
    const index = Math.min(2, Math.floor(3 * position)),
      along = 3 * position - index;
    return rgb(
      stops[index].map((from, channel) => from + along * (stops[index + 1][channel] - from)),
    );
  };
}

/**
 * @param {string} least
 * @param {string} most
 */
function rampLegend(least, most) {
  return el("div", { class: "ramp" }, least, el("span"), most);
}

/**
 * Round numbers from 0 up to `end`.
 * @param {number} end
 * @param {number} most
 */
function roundSteps(end, most) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(1, end / most)));
  const step = magnitude * ([1, 2, 5].find(factor => end / (factor * magnitude) <= most) ?? 10);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

/**
 * @param {number} most
 * @returns {Tick[]}
 */
function rankTicks(most) {
  const span = groups.length * data.groupSize;
  return roundSteps(data.run.ranks - 1, most).map(rank => [(rank + 0.5) / span, String(rank)]);
}

/**
 * Rules a line wherever one host's ranks end, unless the lines would hide the cells.
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} edges of the groups along the axis
 * @param {boolean} upright
 */
function ruleHosts(context, edges, upright) {
  if (!showsHostBoundaries()) return;
  const { width, height } = context.canvas;
  const thickness = Math.ceil(devicePixelRatio);
  context.fillStyle = rgb(themeColour("boundary"));
  for (const group of hostBoundaries) {
    if (upright) context.fillRect(edges[group], 0, thickness, height);
    else context.fillRect(0, edges[group], width, thickness);
  }
}

/** The groups that start on another host than the last measured one ended on. */
const hostBoundaries = (() => {
  let host = "";
  return groups.flatMap((group, index) => {
    const isNew = host && group.firstHost && group.firstHost !== host;
    host = group.lastHost || host;
    return isNew ? [index] : [];
  });
})();

function showsHostBoundaries() {
  return hostBoundaries.length <= 64;
}

function hostBoundaryNote() {
  if (hostBoundaries.length === 0) return "";
  return showsHostBoundaries()
    ? " Lines part the hosts."
    : " Hosts are too many to outline; point at a cell to name them.";
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Pick<HeatMap, "rows" | "columns" | "paint">} map
 */
function paintWhenSized(canvas, map) {
  /** @type {(count: number, size: number) => number[]} */
  const edges = (count, size) =>
    Array.from({ length: count + 1 }, (_, i) => Math.round((i * size) / count));
  new ResizeObserver((_, observer) => {
    if (!canvas.isConnected) return observer.disconnect();
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    if (context)
      map.paint(context, edges(map.columns, canvas.width), edges(map.rows, canvas.height));
  }).observe(canvas);
}

/**
 * @param {HTMLElement} plot
 * @param {HeatMap} map
 */
function addCursor(plot, map) {
  const cursor = plot.appendChild(el("div", { class: "cursor", hidden: true }));
  let [row, column] = map.marked ?? [0, 0];
  /** @type {(toRow: number, toColumn: number) => void} */
  const moveTo = (toRow, toColumn) => {
    row = Math.max(0, Math.min(map.rows - 1, toRow));
    column = Math.max(0, Math.min(map.columns - 1, toColumn));
    cursor.hidden = false;
    cursor.style.cssText =
      `left:${(100 * column) / map.columns}%;width:${100 / map.columns}%;` +
      `top:${(100 * row) / map.rows}%;height:${100 / map.rows}%`;
    const box = cursor.getBoundingClientRect();
    showTooltip(box.left + box.width / 2, box.top + box.height / 2, map.describe(row, column));
  };
  const leave = () => {
    cursor.hidden = true;
    hideTooltip();
  };
  const follow = () => map.addressOf && location.assign(map.addressOf(row, column));
  plot.addEventListener("pointermove", event => {
    const box = plot.getBoundingClientRect();
    moveTo(
      Math.floor((map.rows * (event.clientY - box.top)) / box.height),
      Math.floor((map.columns * (event.clientX - box.left)) / box.width),
    );
  });
  plot.addEventListener("keydown", event => {
    const step = event.shiftKey ? 10 : 1;
    const move = {
      ArrowUp: [-step, 0],
      ArrowDown: [step, 0],
      ArrowLeft: [0, -step],
      ArrowRight: [0, step],
    }[event.key];
    if (event.key === "Enter") follow();
    if (!move) return;
    event.preventDefault();
    moveTo(row + move[0], column + move[1]);
  });
  plot.addEventListener("focus", () => moveTo(row, column));
  plot.addEventListener("click", follow);
  plot.addEventListener("pointerleave", leave);
  plot.addEventListener("blur", leave);
}

/** @param {HeatMap} map */
function heatMap(map) {
  const canvas = el("canvas");
  const plot = el(
    "div",
    {
      class: map.marked ? "plot marked" : "plot",
      tabindex: 0,
      role: "application",
      "aria-label": `${map.label}. Arrow keys read its cells.`,
      style: map.height === null ? "aspect-ratio:1" : `height:${map.height}px`,
    },
    canvas,
  );
  paintWhenSized(canvas, map);
  addCursor(plot, map);
  /** @type {(name: string, side: string, list: Tick[]) => HTMLElement} */
  const ticks = (name, side, list) =>
    el(
      "div",
      { class: name, "aria-hidden": "true" },
      list.map(([position, text]) => el("span", { style: `${side}:${100 * position}%` }, text)),
    );
  return el(
    "div",
    { class: "heat-map" },
    ticks("row-ticks", "top", map.rowTicks),
    plot,
    ticks("column-ticks", "left", map.columnTicks),
  );
}
