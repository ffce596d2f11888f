// The flame graph, drawn with its root at the top.

const FRAME_HEIGHT = 22;
const NARROWEST_FRAME = 0.0015; // of the graph's width

class FlameGraph {
  /**
   * @param {Measure} measure
   * @param {number[]} costs
   * @param {boolean} isBottomUp
   * @param {string} rootName
   * @param {string} zoom the functions on the way to the zoomed frame, as in "3.17"
   */
  constructor(measure, costs, isBottomUp, rootName, zoom) {
    this.measure = measure;
    this.costs = costs;
    this.isBottomUp = isBottomUp;
    this.rootName = rootName;
    this.root = isBottomUp ? bottomUpTree(costs) : topDownTree(costs);
    this.zoomed = findFrame(this.root, zoom.split(".").filter(Boolean).map(Number));
    this.pixels = 0; // about the graph's width
    /** @type {boolean[] | null} which functions the search matches */
    this.matches = null;
    /** @type {Map<Frame, HTMLElement>} */
    this.boxes = new Map();
    this.element = el("div", { class: "flame", role: "group", "aria-label": "Flame graph" });
    this.status = el("span", { class: "note", role: "status" });
  }

  /** @param {Frame} frame */
  describe(frame) {
    /** @type {(cost: number) => string} */
    const format = cost =>
      `${formatValue(cost, this.measure.unit)} (${formatPercent(ratio(cost, this.root.total))})`;
    const func = functions[frame.func];
    if (!func) return [this.rootName, format(frame.total)];
    const own = frame.total - (sum(frame.children.map(child => child.total)) ?? 0);
    return [
      func.fullName,
      `Total: ${format(frame.total)}`,
      this.isBottomUp ? "" : `Own: ${format(own)}`,
      [func.module, formatPlace(func.file, func.line), frame.isInlined && "inlined"]
        .filter(Boolean)
        .join(" · "),
    ];
  }

  /**
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   */
  addBox(frame, depth, left, width) {
    const func = functions[frame.func];
    const found = this.matches && func ? (this.matches[frame.func] ? "match" : "dimmed") : "";
    const share = formatPercent(ratio(frame.total, this.root.total));
    const name = func?.name ?? this.rootName;
    const box = el(
      "div",
      {
        class: `frame ${func?.kind ?? "marker"} ${found} ${frame.isInlined ? "inlined" : ""}`,
        style: `left:${100 * left}%;width:${100 * width}%;top:${depth * FRAME_HEIGHT}px`,
        role: "button",
        tabindex: frame === this.zoomed ? 0 : -1,
        "aria-label": `${name}, ${share}`,
      },
      width > 0.015 && [el("span", {}, fitName(name, width * this.pixels)), el("small", {}, share)],
    );
    box.addEventListener("click", () => this.zoom(frame));
    box.addEventListener("keydown", event => this.onKey(event, frame));
    this.boxes.set(
      frame,
      withTooltip(box, () => this.describe(frame)),
    );
  }

  draw() {
    this.boxes.clear();
    this.pixels = byId("view").clientWidth;
    const ancestors = this.zoomed.path.slice(0, -1);
    ancestors.forEach((frame, depth) => this.addBox(frame, depth, 0, 1));
    for (const box of this.boxes.values()) box.classList.add("ancestor");
    const pending = [{ frame: this.zoomed, depth: ancestors.length, left: 0 }];
    for (const { frame, depth, left } of pending) {
      this.addBox(frame, depth, left, frame.total / this.zoomed.total);
      let edge = left;
      for (const child of frame.children) {
        if (child.total < NARROWEST_FRAME * this.zoomed.total) break;
        pending.push({ frame: child, depth: depth + 1, left: edge });
        edge += child.total / this.zoomed.total;
      }
    }
    this.element.style.height = `${(pending[pending.length - 1].depth + 1) * FRAME_HEIGHT}px`;
    refill(this.element, [...this.boxes.values()]);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = frame;
    const path = frame.path.slice(1).map(step => step.func);
    rememberStep({ zoom: path.join(".") });
    hideTooltip();
    this.draw();
    this.boxes.get(frame)?.focus();
  }

  /** @param {string} text */
  search(text) {
    const matches = textMatcher(text);
    this.matches = matches && functions.map(func => matches(func.fullName) || matches(func.name));
    const share = this.matches && ratio(costThrough(this.costs, this.matches), this.root.total);
    refill(this.status, this.matches && `${formatPercent(share)} is in or under the matches`);
    this.draw();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Frame} frame
   */
  onKey(event, frame) {
    const siblings = frame.parent?.children ?? [];
    const index = siblings.indexOf(frame);
    /** @type {(target: Frame | null) => () => void} */
    const focus = target => () => target && this.boxes.get(target)?.focus();
    const action = {
      ArrowUp: focus(frame.parent),
      ArrowDown: focus(frame.children.find(child => this.boxes.has(child)) ?? null),
      ArrowLeft: focus(siblings[index - 1]),
      ArrowRight: focus(siblings[index + 1]),
      Enter: () => this.zoom(frame),
      " ": () => this.zoom(frame),
      Escape: () => this.zoom(this.root),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

/**
 * @param {Measure} measure
 * @param {string} rank
 */
function flameRankChoice(measure, rank) {
  const ranks = measure.rankCosts.map(([number]) => number).sort((a, b) => a - b);
  return settingChoice(
    "Rank",
    "rank",
    [
      ["all", "all"],
      ...ranks.map(number => /** @type {[string, string]} */ ([`${number}`, `${number}`])),
    ],
    rank,
  );
}

/** @param {URLSearchParams} settings */
function drawFlameView(settings) {
  const measure = chosenMeasure(settings);
  if (!measure) return [noSamplesCard()];
  const rank = settings.get("rank") ?? (data.chosenRank < 0 ? "all" : String(data.chosenRank));
  const rankCosts = measure.rankCosts.find(([number]) => String(number) === rank)?.[1];
  const isBottomUp = settings.get("direction") === "up";
  const graph = new FlameGraph(
    measure,
    rankCosts?.length ? rankCosts : measure.costs,
    isBottomUp,
    rankCosts?.length ? `rank ${rank}` : "all ranks",
    settings.get("zoom") ?? "",
  );
  graph.search(settings.get("search") ?? "");
  return [
    card(
      "Flame graph",
      [
        isBottomUp
          ? "Each function is above its callers. "
          : "Each function is above those it calls. ",
        `${measureNote(measure)} Click or Enter zooms in, and Esc zooms out.`,
      ],
      el(
        "div",
        { class: "controls" },
        measureChoice(measure),
        flameRankChoice(measure, rank),
        settingChoice(
          "Direction",
          "direction",
          [
            ["down", "top-down"],
            ["up", "bottom-up"],
          ],
          isBottomUp ? "up" : "down",
        ),
        searchBox("Search functions", settings.get("search") ?? "", search => {
          remember({ search });
          graph.search(search);
        }),
        button("Reset zoom", () => graph.zoom(graph.root)),
        graph.status,
      ),
      rank !== "all" &&
        !rankCosts?.length &&
        el(
          "p",
          { class: "notice" },
          `This page has no ${measure.name} samples of rank ${rank}, so it shows all ranks. ` +
            `If there was no room for them, use `,
          el("code", {}, `instr report --format html --rank ${rank}`),
          ".",
        ),
      graph.element,
      legend([
        ["var(--program)", "the program"],
        ["var(--library)", "libraries"],
        ["var(--mpi)", "MPI"],
        ["var(--marker)", "no code, or unknown"],
        ["var(--match)", "search matches"],
      ]),
    ),
  ];
}

views.push({ id: "flame", title: "Flame graph", beginsGroup: true, draw: drawFlameView });
