// Who sends to whom: all ranks, in groups if they are many, or a square of single pairs.

/**
 * The part of the matrix that is shown.
 * @typedef {object} MatrixPart
 * @property {number} from the first sender
 * @property {number} to the first receiver
 * @property {number} side in cells
 * @property {number} cellSize in ranks
 * @property {Flow[]} cells
 * @property {[from: number, to: number] | null} pair the one that was looked for, if zoomed
 */

const AMOUNTS = { messages: 2, bytes: 3 };
const PAIRS_ACROSS = Math.min(data.run.ranks, Math.max(32, Math.min(128, 2 * data.groupSize)));
const hasAllPairs = data.matrix.pairs.rows.length === data.matrix.pairs.total;

/**
 * @param {URLSearchParams} settings
 * @returns {MatrixPart}
 */
function matrixPart(settings) {
  const { groups: cells, pairs } = data.matrix;
  const { ranks } = data.run;
  const [sender, receiver] = ["from", "to"].map(name => parseInt(settings.get(name) ?? ""));
  if (![sender, receiver].every(rank => rank >= 0 && rank < ranks)) {
    const [side, cellSize] = [groups.length, data.groupSize];
    return { from: 0, to: 0, side, cellSize, cells: cells ?? pairs.rows, pair: null };
  }
  const side = PAIRS_ACROSS;
  const [from, to] = [sender, receiver].map(rank =>
    Math.max(0, Math.min(ranks - side, rank - Math.floor(side / 2))),
  );
  return {
    from,
    to,
    side,
    cellSize: 1,
    pair: [sender, receiver],
    cells: pairs.rows
      .map(([row, column, ...sums]) => /** @type {Flow} */ ([row - from, column - to, ...sums]))
      .filter(([row, column]) => Math.min(row, column) >= 0 && Math.max(row, column) < side),
  };
}

/**
 * Why a cell has no traffic, unless there was none.
 * @param {MatrixPart} part
 * @returns {(row: number, column: number) => string}
 */
function unknownCells({ from, to, cellSize, pair }) {
  const side = groups.length;
  const missing = new Set(listedRanks.filter(rank => rank.wall_s === null).map(rank => rank.rank));
  /** @type {(flow: number[]) => number} */
  const groupCell = ([row, column]) =>
    Math.floor(row / data.groupSize) * side + Math.floor(column / data.groupSize);
  // By cell of the groups: the messages that the page's pairs leave unexplained.
  const left = new Float64Array(side * side);
  if (pair && !hasAllPairs) {
    for (const [row, column, messages] of data.matrix.groups ?? [])
      left[row * side + column] = messages;
    for (const flow of data.matrix.pairs.rows) left[groupCell(flow)] -= flow[2];
  }
  return (row, column) => {
    if (cellSize > 1 ? groups[row].measured === 0 : missing.has(from + row)) return "Not measured";
    return pair && left[groupCell([from + row, to + column])] > 0
      ? "Not among the page's pairs; see instr report --table traffic"
      : "";
  };
}

/**
 * @param {MatrixPart} part
 * @param {keyof AMOUNTS} amount
 * @param {boolean} isLinear
 */
function matrixChart(part, amount, isLinear) {
  const { from, to, side, cellSize, cells, pair } = part;
  const byCell = new Map(cells.map(flow => [flow[0] * side + flow[1], flow]));
  const values = cells.map(flow => flow[AMOUNTS[amount]]);
  const most = greatest(values);
  // A logarithmic scale spans at least a factor of ten, so that near-equal cells look alike.
  const least = isLinear
    ? 0
    : Math.max(
        1,
        values.reduce((low, value) => Math.min(low, value), most / 10),
      );
  /** @type {(value: number) => number} */
  const position = value =>
    isLinear
      ? value / (most || 1)
      : most > least
        ? Math.max(0, Math.log(value / least) / Math.log(most / least))
        : 1;
  const format = amount === "bytes" ? formatBytes : formatCount;
  const whyUnknown = unknownCells(part);
  const hosts = new Map(listedRanks.map(rank => [rank.rank, rank.host ?? ""]));
  /** @type {(first: number, index: number) => string[]} */
  const nameAndHost = (first, index) =>
    cellSize > 1
      ? [groupName(groups[index]), groupHosts(groups[index])]
      : [`rank ${first + index}`, hosts.get(first + index) ?? ""];
  /** @type {(first: number) => Tick[]} */
  const ticks = first =>
    pair
      ? roundSteps(side - 1, 8).map(index => [(index + 0.5) / side, String(first + index)])
      : rankTicks(10);
  /** @type {(first: number, index: number) => number} */
  const middleRank = (first, index) =>
    Math.min(data.run.ranks - 1, first + Math.floor((index + 0.5) * cellSize));
  const map = heatMap({
    label: "Communication matrix",
    rows: side,
    columns: side,
    height: null,
    rowTicks: ticks(from),
    columnTicks: ticks(to),
    marked: pair ? [pair[0] - from, pair[1] - to] : undefined,
    addressOf:
      data.run.ranks > PAIRS_ACROSS
        ? (row, column) =>
            changedAddress({ from: middleRank(from, row), to: middleRank(to, column) })
        : undefined,
    paint(context, xs, ys) {
      const ramp = heatRamp(),
        gap = xs[1] > 10 ? 1 : 0;
      /** @type {(row: number, column: number, less: number) => [number, number, number, number]} */
      const box = (row, column, less) => [
        xs[column],
        ys[row],
        xs[column + 1] - xs[column] - less,
        ys[row + 1] - ys[row] - less,
      ];
      context.fillStyle = rgb(themeColour("inset"));
      context.fillRect(0, 0, xs[side], ys[side]);
      for (let row = 0; row < side; row++)
        for (let column = 0; column < side; column++)
          if (whyUnknown(row, column)) context.clearRect(...box(row, column, 0));
      cells.forEach(([row, column], index) => {
        context.fillStyle = ramp(position(values[index]));
        context.fillRect(...box(row, column, gap));
      });
      if (pair) {
        context.strokeStyle = rgb(themeColour("alarm"));
        context.lineWidth = 2 * devicePixelRatio;
        context.strokeRect(...box(pair[0] - from, pair[1] - to, 0));
      } else {
        ruleHosts(context, xs, true);
        ruleHosts(context, ys, false);
      }
    },
    describe(row, column) {
      const [sender, receiver] = [nameAndHost(from, row), nameAndHost(to, column)];
      const flow = byCell.get(row * side + column);
      return [
        ...sender.map((text, i) => `${text} → ${receiver[i]}`),
        flow
          ? describeTraffic({ messages: flow[2], bytes: flow[3] })
          : whyUnknown(row, column) || "No messages",
      ];
    },
  });
  return el(
    "div",
    { class: `matrix ${side <= 8 ? "small" : ""}` },
    map,
    cells.length > 0 && rampLegend(format(Math.round(least)), format(most)),
  );
}

/** @param {Traffic} traffic */
function describeTraffic({ messages, bytes }) {
  return `${formatBytes(bytes)} in ${counted(messages, "message")}`;
}

/**
 * @param {keyof AMOUNTS} amount
 * @param {URLSearchParams} settings
 */
function heaviestPairsTable(amount, settings) {
  const key = AMOUNTS[amount];
  const heaviest = [...data.matrix.pairs.rows].sort((a, b) => b[key] - a[key]).slice(0, 12);
  /** @type {(title: string, end: number) => Column<Flow>} */
  const endColumn = (title, end) => ({
    title,
    value: flow => flow[end],
    cell: flow =>
      link(
        "matrix",
        { ...Object.fromEntries(settings), from: flow[0], to: flow[1] },
        `rank ${flow[end]}`,
      ),
  });
  return dataTable(
    [
      endColumn("From", 0),
      endColumn("To", 1),
      figureColumn("Messages", flow => flow[AMOUNTS.messages], formatCount),
      figureColumn("Bytes", flow => flow[AMOUNTS.bytes], formatBytes),
    ],
    heaviest,
    { sortBy: key },
  );
}

/** @param {MatrixPart} part */
function pairFinder({ pair }) {
  const inputs = ["From", "to"].map((label, end) =>
    el("input", {
      type: "number",
      name: label.toLowerCase(),
      required: true,
      min: 0,
      max: data.run.ranks - 1,
      value: pair?.[end],
    }),
  );
  const form = el(
    "form",
    { class: "controls" },
    el("label", {}, "From rank", inputs[0]),
    el("label", {}, "to", inputs[1]),
    el("button", {}, "Find the pair"),
    pair && button("All ranks", () => location.assign(changedAddress({ from: null, to: null }))),
  );
  form.addEventListener("submit", event => {
    event.preventDefault();
    location.assign(changedAddress({ from: inputs[0].valueAsNumber, to: inputs[1].valueAsNumber }));
  });
  return form;
}

/** @param {URLSearchParams} settings */
function drawMatrixView(settings) {
  const { locality } = data;
  if (data.matrix.pairs.total === 0 || !locality) {
    return [
      absentCard(
        "No messages between ranks",
        "None was recorded. Collectives do not appear here; see MPI.",
      ),
    ];
  }
  const part = matrixPart(settings);
  const amount = settings.get("amount") === "messages" ? "messages" : "bytes";
  const isLinear = settings.get("scale") === "linear";
  const canZoom = data.run.ranks > PAIRS_ACROSS;
  return [
    el(
      "div",
      { class: "columns wide-first" },
      card(
        "Who sends to whom",
        [
          "Messages and one-sided access, from the rank at the left to the one below.",
          !part.pair && groupingNote() + hostBoundaryNote(),
          !part.pair && canZoom && " Click to zoom in on single pairs.",
          part.pair &&
            !hasAllPairs &&
            ` This page has room for the heaviest ${formatCount(data.matrix.pairs.rows.length)} ` +
              `of ${counted(data.matrix.pairs.total, "pair")}; the others are hatched.`,
        ],
        el(
          "div",
          { class: "controls" },
          settingChoice(
            "Show",
            "amount",
            [
              ["bytes", "bytes"],
              ["messages", "messages"],
            ],
            amount,
          ),
          settingChoice(
            "Scale",
            "scale",
            [
              ["log", "logarithmic"],
              ["linear", "linear"],
            ],
            isLinear ? "linear" : "log",
          ),
        ),
        (canZoom || part.pair) && pairFinder(part),
        matrixChart(part, amount, isLinear),
      ),
      el(
        "div",
        {},
        card(
          "Traffic",
          "",
          definitions([
            ["Within hosts", describeTraffic(locality.on_node)],
            ["Between hosts", describeTraffic(locality.off_node)],
            [
              "To unknown hosts",
              locality.unknown.messages > 0 && describeTraffic(locality.unknown),
            ],
          ]),
        ),
        card("Heaviest pairs", `Of all ranks, by ${amount}.`, heaviestPairsTable(amount, settings)),
      ),
    ),
  ];
}

views.push({ id: "matrix", title: "Communication", draw: drawMatrixView });
