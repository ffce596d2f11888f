// Who sends to whom.

/** @typedef {{from: number, to: number} & Traffic} Flow between two groups */

/**
 * @param {Flow[]} flows
 * @param {keyof Traffic} amount
 * @param {boolean} isLinear
 */
function matrixChart(flows, amount, isLinear) {
  const side = groups.length;
  const byCell = new Map(flows.map(flow => [flow.from * side + flow.to, flow]));
  const most = greatest(flows.map(flow => flow[amount]));
  // A logarithmic scale spans at least a factor of ten, so that near-equal cells look alike.
  const least = isLinear
    ? 0
    : Math.max(
        1,
        flows.reduce((low, flow) => Math.min(low, flow[amount]), most / 10),
      );
  /** @type {(value: number) => number} */
  const position = value =>
    isLinear
      ? value / (most || 1)
      : most > least
        ? Math.max(0, Math.log(value / least) / Math.log(most / least))
        : 1;
  const format = amount === "bytes" ? formatBytes : formatCount;
  const map = heatMap({
    label: "Communication matrix",
    rows: side,
    columns: side,
    height: null,
    rowTicks: rankTicks(12),
    columnTicks: rankTicks(10),
    paint(context, xs, ys) {
      const ramp = heatRamp(),
        gap = xs[1] > 10 ? 1 : 0;
      context.fillStyle = rgb(themeColour("inset"));
      groups.forEach(
        (group, row) =>
          group.measured && context.fillRect(0, ys[row], xs[side], ys[row + 1] - ys[row]),
      );
      for (const flow of flows) {
        context.fillStyle = ramp(position(flow[amount]));
        context.fillRect(
          xs[flow.to],
          ys[flow.from],
          xs[flow.to + 1] - xs[flow.to] - gap,
          ys[flow.from + 1] - ys[flow.from] - gap,
        );
      }
      ruleHosts(context, xs, true);
      ruleHosts(context, ys, false);
    },
    describe(row, column) {
      const [from, to] = [groups[row], groups[column]];
      const flow = byCell.get(row * side + column);
      return [
        `${groupName(from)} → ${groupName(to)}`,
        `${groupHosts(from)} → ${groupHosts(to)}`,
        flow ? describeTraffic(flow) : from.measured ? "No messages" : "Not measured",
      ];
    },
  });
  return el(
    "div",
    { class: `matrix ${side <= 8 ? "small" : ""}` },
    map,
    rampLegend(format(Math.round(least)), format(most)),
  );
}

/** @param {Traffic} traffic */
function describeTraffic({ messages, bytes }) {
  return `${formatBytes(bytes)} in ${counted(messages, "message")}`;
}

/** @param {Flow[]} flows */
function heaviestFlowsTable(flows) {
  /** @type {(title: string, end: "from" | "to") => Column<Flow>} */
  const endColumn = (title, end) => ({
    title,
    value: flow => flow[end],
    cell: flow => groupName(groups[flow[end]]),
  });
  const heaviest = [...flows].sort((a, b) => b.bytes - a.bytes).slice(0, 12);
  return dataTable(
    [
      endColumn("From", "from"),
      endColumn("To", "to"),
      figureColumn("Bytes", flow => flow.bytes, formatBytes),
      figureColumn("Messages", flow => flow.messages, formatCount),
    ],
    heaviest,
    { sortBy: 2 },
  );
}

/** @param {URLSearchParams} settings */
function drawMatrixView(settings) {
  const { matrix, locality } = data;
  if (matrix.length === 0 || !locality) {
    return [
      absentCard(
        "No messages between ranks",
        "None was recorded. Collectives do not appear here; see MPI.",
      ),
    ];
  }
  const flows = matrix.map(([from, to, messages, bytes]) => ({ from, to, messages, bytes }));
  const amount = settings.get("amount") === "messages" ? "messages" : "bytes";
  const isLinear = settings.get("scale") === "linear";
  return [
    el(
      "div",
      { class: "columns wide-first" },
      card(
        "Who sends to whom",
        `Messages and one-sided access, ` +
          `from the rank at the left to the one below.${groupingNote()}${hostBoundaryNote()}`,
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
        matrixChart(flows, amount, isLinear),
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
        card("Heaviest pairs", "", heaviestFlowsTable(flows)),
      ),
    ),
  ];
}

views.push({ id: "matrix", title: "Communication", draw: drawMatrixView });
