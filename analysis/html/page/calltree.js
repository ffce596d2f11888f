// The call tree as the flame graph reads it, from the roots down or from the sampled functions up.

/** A function on one call path. Its children are worked out when first asked for. */
class Frame {
  /**
   * @param {Frame | null} parent
   * @param {number} func an index into `functions`; -1 for the root
   * @param {number} total
   * @param {(frame: Frame) => Frame[]} expand
   */
  constructor(parent, func, total, expand, isInlined = false) {
    this.parent = parent;
    this.func = func;
    this.total = total;
    this.expand = expand;
    this.isInlined = isInlined;
    /** @type {Frame[] | null} */
    this.expanded = null;
  }

  /** Widest first. */
  get children() {
    this.expanded = this.expanded ?? this.expand(this).sort((a, b) => b.total - a.total);
    return this.expanded;
  }

  /** From the root to this frame. */
  get path() {
    /** @type {Frame[]} */
    const path = [this];
    while (path[0].parent) path.unshift(path[0].parent);
    return path;
  }
}

/** The node for the smaller paths below each node, added as single ranks' trees need them. */
const smallerPathNodes = new Map(
  data.calls.nodes.flatMap(([parent, func], node) =>
    node && func === data.calls.smallerPaths ? [[parent, node]] : [],
  ),
);

/** @param {number} parent */
function smallerPathsBelow(parent) {
  const { nodes, smallerPaths } = data.calls;
  const node = smallerPathNodes.get(parent) ?? nodes.push([parent, smallerPaths, 0]) - 1;
  smallerPathNodes.set(parent, node);
  return node;
}

/**
 * @param {number[]} costs node, own cost, node, own cost...
 * @returns {[node: number, cost: number][]}
 */
function costPairs(costs) {
  return Array.from({ length: costs.length / 2 }, (_, i) => [
    costs[2 * i] < 0 ? smallerPathsBelow(-1 - costs[2 * i]) : costs[2 * i],
    costs[2 * i + 1],
  ]);
}

/** @param {number[]} costs */
function topDownTree(costs) {
  const { nodes } = data.calls;
  const pairs = costPairs(costs);
  const totals = new Float64Array(nodes.length);
  for (const [node, cost] of pairs) totals[node] += cost;
  for (let node = nodes.length - 1; node > 0; node--) totals[nodes[node][0]] += totals[node];
  const callees = groupBy(
    [...nodes.keys()].filter(node => node && totals[node]),
    node => nodes[node][0],
  );

  /** @type {(parent: Frame | null, node: number) => Frame} */
  const frameOf = (parent, node) =>
    new Frame(
      parent,
      node ? nodes[node][1] : -1,
      totals[node],
      frame => (callees.get(node) ?? []).map(callee => frameOf(frame, callee)),
      nodes[node][2] > 0,
    );
  return frameOf(null, 0);
}

/** @param {number[]} costs */
function bottomUpTree(costs) {
  const { nodes } = data.calls;
  /**
   * `pending` holds the costs under this frame, each at the next node up its call path.
   * @type {(parent: Frame | null, func: number, pending: [node: number, cost: number][]) => Frame}
   */
  const frameOf = (parent, func, pending) =>
    new Frame(parent, func, sum(pending.map(([, cost]) => cost)) ?? 0, frame =>
      [
        ...groupBy(
          pending.filter(([node]) => node),
          ([node]) => nodes[node][1],
        ),
      ].map(([caller, its]) =>
        frameOf(
          frame,
          caller,
          its.map(([node, cost]) => [nodes[node][0], cost]),
        ),
      ),
    );
  return frameOf(null, -1, costPairs(costs));
}

/**
 * The frame at the end of a path of functions. In a tree without that path, such as the one turned
 * over, it is the widest frame of the path's last function; or else the root.
 * @param {Frame} root
 * @param {number[]} path
 */
function findFrame(root, path) {
  /** @type {Frame | undefined} */
  let found = root;
  for (const func of path) found = found?.children.find(child => child.func === func);
  if (found) return found;
  let widest = root;
  for (const pending = [root]; pending.length > 0; ) {
    const frame = pending.pop() ?? root;
    if (widest !== root && frame.total <= widest.total) continue;
    if (frame.func === path[path.length - 1]) widest = frame;
    else pending.push(...frame.children);
  }
  return widest;
}

/**
 * The cost of the call paths that hold any of the chosen functions, each counted once.
 * @param {number[]} costs
 * @param {boolean[]} isChosen for each function
 */
function costThrough(costs, isChosen) {
  const { nodes } = data.calls;
  const pairs = costPairs(costs);
  const isBelow = [false];
  for (let node = 1; node < nodes.length; node++) {
    isBelow.push(isBelow[nodes[node][0]] || isChosen[nodes[node][1]]);
  }
  return sum(pairs.map(([node, cost]) => (isBelow[node] ? cost : 0))) ?? 0;
}

/** @param {URLSearchParams} settings */
function chosenMeasure(settings) {
  const { measures } = data.calls;
  return measures.find(measure => measure.name === settings.get("measure")) ?? measures[0];
}

/** @param {Measure} chosen */
function measureChoice(chosen) {
  return settingChoice(
    "Measure",
    "measure",
    data.calls.measures.map(({ name, isCounter }) => [
      name,
      isCounter ? `${name} (counter)` : name,
    ]),
    chosen.name,
  );
}

/** @param {Measure} measure */
function measureNote(measure) {
  return measure.isCounter
    ? "Each sample is charged with the counter's change since the last one, so these are estimates."
    : "Estimated from samples.";
}

function noSamplesCard() {
  return absentCard(
    "No samples",
    "This run holds no samples. Run for longer, " +
      "and leave INSTR_SAMPLE on; Run lists any event that was refused.",
  );
}

/** @param {Func} func */
function functionColour(func) {
  return func.kind === "mpi" ? "transfer" : func.kind === "marker" ? "boundary" : "compute";
}
