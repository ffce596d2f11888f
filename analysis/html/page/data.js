// What the C side (html/data.h) puts into the page. Much of it is as docs/reference/json.md
// describes. Times are nanoseconds unless their name ends in _s, and null means "not measured".

/** @typedef {number | null} Figure */
/** @typedef {[min: number, mean: number, max: number, minRank: number, maxRank: number]} Spread */
/**
 * @typedef {{min_s: number, mean_s: number, max_s: number, min_rank: number,
 *   max_rank: number}} TimeSpread
 */
/** @typedef {Record<string, Figure>} Figures by the name of a counter or metric */
/**
 * @typedef {Record<"parallel" | "load_balance" | "communication" | "openmp" | "hybrid", Figure>}
 *   Efficiency
 * @typedef {Record<"function" | "file", string | null> & Record<"line" | "time_s" | "idle_s" |
 *   "lock_s" | "efficiency" | "load_balance", Figure>} ParallelRegion
 */
/** @typedef {{messages: number, bytes: number}} Traffic */
/**
 * A list that may have been cut.
 * @template Row
 * @typedef {{rows: Row[], total: number}} Excerpt
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} text
 * @property {Figure} cost_s
 * @property {Figure} saving_s
 * @property {number[]} ranks
 * @property {number} rankCount of which `ranks` may be only the first
 * @property {string | null} function
 * @property {string | null} file
 * @property {Figure} line
 * @property {{function: string, caller: string | null, file: string | null, line: Figure}
 *   | null} site
 * @property {string} evidence the section of the report that bears it out
 */

/**
 * @typedef {Pick<Finding, "kind" | "cost_s" | "ranks" | "rankCount" | "function" | "site">} Loss
 * @typedef {{kind: string, cost_s: number, share: Figure, findings: number[]}} LossKind
 */

/**
 * One wait of a finding, from a kept window. Times count from the start of its chain.
 * @typedef {object} KeptWindow
 * @property {number} at_s when that was, in the run
 * @property {number} length of the chain
 * @property {number} start of what the page has
 * @property {number} end
 * @property {WindowRow[]} rows
 * @property {ChainStep[]} chain each step's late rank waits in the next; the last one's is the root
 * @property {Excerpt<[from: number, sent: number, to: number, received: number,
 *   leastBytes: number]>} messages between rows
 * @property {{function: string | null, caller: string | null, file: string | null,
 *   line: Figure}[]} sites
 * @property {{name: string, brief: string, callers: string[]}[]} functions
 */
/**
 * @typedef {object} WindowRow
 * @property {number} rank
 * @property {Figure} thread
 * @property {string} host
 * @property {[before: number, start: number, waitedUntil: Figure, end: number, site: number,
 *   offCpu: number, stalled: number][]} calls each with the time outside MPI before it; how much of
 *   that was without a CPU; and how much of its transfer was, here or on a partner
 * @property {[start: number, end: number, func: number][]} samples for the ranks of the chain
 */
/**
 * @typedef {object} ChainStep
 * @property {number} row that waited
 * @property {number} site
 * @property {number} start
 * @property {number} until
 * @property {{row: number, since: number, functions: [func: number, time: number][],
 *   cause: "work" | "preempted" | "suspended" | "waiting" | "transfer"} | null} late what it had
 *   most of in excess since the two last met; null if that could not be traced
 */

/**
 * @typedef {{path: string[], lines: (string | null)[], isCut: boolean}} CallPath outermost first
 * @typedef {CallPath & {function: string, estimated: boolean} &
 *   Record<"calls" | "time_s" | "wait_s", Figure>} MpiPath
 * @typedef {CallPath & Record<"allocated_bytes" | "live_bytes" | "growth", Figure>} HeapPath
 * @typedef {{rank: number, host: string, growing: boolean | null, out_of_memory: string | null} &
 *   Record<"resident_bytes" | "peak_bytes" | "growth" | "limit_bytes" | "available_bytes" |
 *   "exhausted_in_s", Figure>} MemoryUse
 * @typedef {[from: number, to: number, messages: number, bytes: number]} Flow
 */

/**
 * @typedef {{interface: string, time_s: Figure, calls: Figure, bytes_read: number,
 *   bytes_written: number, bandwidth: Figure, requests: Figure}} FileTraffic
 * @typedef {FileTraffic & {name: string | null, opens: Figure, syncs: Figure}} FileRow
 * @typedef {FileTraffic & CallPath & {function: string, through: string | null,
 *   estimated: boolean}} FilePath
 */

/**
 * @typedef {"compute" | "transfer" | "wait" | "unsplit" | "open_calls" | "openmp_wait" |
 *   "bypassed_mpi" | "instr" | "suspended"} SplitPart
 * @typedef {Record<`${SplitPart}_s`, Figure>} Split
 * @typedef {{compute: Figure[]} & Partial<Record<SplitPart | "off_cpu", Figure[]>>} Activity
 *   percentages, in equal slices of the run
 */

/**
 * Neighbouring ranks, with times summed over those measured.
 * @typedef {Split & Record<"first" | "last" | "measured" | "most_compute_s", number> &
 *   Record<"firstHost" | "lastHost", string>} Group
 */

/**
 * `index` is into the arrays of data.ranks.
 * @typedef {Split & Record<"wall_s" | "mpi_s" | "samples", Figure> & {rank: number, index: number,
 *   host: string | null, cpus: string | null, state: string, open_call: [call: string,
 *   peer: Figure, file: string | null, line: Figure, for_s: Figure] | null}} Rank
 */

/**
 * @typedef {{name: string, path: string, self: number, total: number, stripped: boolean,
 *   dominant: boolean, advice: string}} ModuleRow
 */

/**
 * A sampled event or a counter, over the call tree.
 * @typedef {object} Measure
 * @property {string} name
 * @property {string} unit
 * @property {boolean} isCounter
 * @property {number} total
 * @property {number[]} costs node, own cost, node, own cost...
 * @property {[rank: number, costs: number[]][]} rankCosts for the ranks that there was room
 *   for; a node of -1 - N stands for the smaller paths below N
 * @property {Excerpt<[func: number, self: number, total: number, spread: Spread | null]>} functions
 * @property {ModuleRow[]} modules costliest first
 */

/**
 * @typedef {object} Site
 * @property {string} function
 * @property {string | null} caller
 * @property {string | null} brief the caller without its parameters
 * @property {string | null} file
 * @property {Figure} line
 * @property {string | null} module
 * @property {string | null} address
 * @property {Figure} calls
 * @property {Figure} time_s
 * @property {Figure} open_s
 * @property {Figure} shortest_s
 * @property {Figure} longest_s
 * @property {Figure} wait_s
 * @property {Figure} unsplit_s
 * @property {Figure} wait_instances
 * @property {Figure} bytes_sent
 * @property {Figure} bytes_received
 * @property {TimeSpread | null} spread
 * @property {[leastBytes: number, messages: number][]} sizes
 */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} unit
 * @property {string} description
 * @property {boolean} isRate
 * @property {([min: number, mean: number, max: number] | null)[]} points equal slices of the run
 */

/** @typedef {{cells: (string | Figure)[], spreads: (Spread | null)[]}} TableRow */
/**
 * @typedef {object} Table
 * @property {string} name
 * @property {string} description
 * @property {boolean} merged over threads and ranks; if not, its rows are as recorded
 * @property {boolean} perNode
 * @property {Figure} lost
 * @property {number} keptLevel
 * @property {number} total
 * @property {{name: string, unit: string, description: string, merge: string}[]} columns
 * @property {TableRow[]} rows
 */

/**
 * @typedef {object} Region
 * @property {string} name
 * @property {string} path
 * @property {string | null} parent
 * @property {Figure} calls
 * @property {Figure} time_s
 * @property {Figure} mpi_s
 * @property {Figure} mismatches
 * @property {Efficiency} efficiency
 * @property {TimeSpread | null} spread
 * @property {Figures} counters
 * @property {Figures} metrics
 */

/**
 * A counter, or a metric derived from counters.
 * @typedef {object} Counter
 * @property {string} name
 * @property {Figure} value
 * @property {string | null} unit
 * @property {Figure} outside_mpi
 * @property {Figure} inside_mpi
 * @property {boolean} [estimated]
 * @property {boolean} [partial]
 * @property {Figure} [coverage]
 * @property {string | null} [meaning] what it counts on this CPU
 * @property {string | null} [reason] why it has no value
 * @property {string} [formula]
 * @property {string | null} [next] the command that shows it by function, if that is withheld
 * @property {{min: number, mean: number, max: number, min_rank: number, max_rank: number}
 *   | null} [spread]
 */

/** @typedef {{calls: Figure, time_s: Figure, bytes_sent: Figure, bytes_received: Figure}} Calls */

/**
 * @typedef {object} Data
 * @property {{ranks: number, ranks_measured: number, hosts: number, complete: boolean,
 *   running: boolean, wall_s: Figure, settings: Record<string, string>} &
 *   Record<"program" | "command" | "directory" | "started" | "mpi_library" | "cpu_model" |
 *   "instr_version", string | null>} run
 * @property {number} chosenRank -1 for none
 * @property {number} groupSize
 * @property {Excerpt<Finding>} findings
 * @property {Excerpt<Loss>} losses
 * @property {Record<"ranks" | "total_s" | "useful_s" | "lost_s", number> &
 *   {kinds: LossKind[]}} account
 * @property {{finding: number, window: KeptWindow | null}[]} windows for the findings on waiting
 * @property {Efficiency} efficiency
 * @property {Split & Record<"wait_instances" | "before_init_s" | "finalize_s" | "children_cpu_s" |
 *   "unmeasured_cpu_s" | "total_s", Figure> & {wait_exact: boolean}} time
 * @property {({thread: Figure, kind: string, name: string | null} &
 *   Record<"threads" | "time_s" | "mpi_s" | "user_s" | "kernel_s" | "blocked_s" | "preempted_s" |
 *   "suspended_s", Figure>)[]} threads
 * @property {{share: Figure} | null} overhead
 * @property {Excerpt<{text: string}>} quality
 * @property {Excerpt<Region>} regions
 * @property {Excerpt<ParallelRegion>} parallelRegions
 * @property {Counter[]} counters
 * @property {Counter[]} metrics
 * @property {{columns: Record<string, unknown[]>, counters: Record<string, Figure[]>,
 *   groups: Group[]}} ranks
 * @property {{kinds: {layout: string, model: string}[], hosts: [host: string,
 *   kind: number][]}} placement
 * @property {{groups: Flow[] | null, pairs: Excerpt<Flow>}} matrix no groups if each is one rank
 * @property {{on_node: Traffic, off_node: Traffic, unknown: Traffic} | null} locality
 * @property {{all: Activity, groups: Activity[]} | null} activity
 * @property {Excerpt<Series>} series
 * @property {{nodes: [parent: number, func: number, inlined: number][], measures: Measure[],
 *   functions: [name: string, fullName: string | null, kind: string, module: number, file: number,
 *   line: number, suffix: string, namedCaller: string][], paths: string[], smallerPaths: number,
 *   overview: [func: number, self: number, calledAs: string | null][],
 *   metrics: [fullName: string, metrics: Figures][]}} calls
 *   a parent precedes its children; node 0 is the root
 * @property {(Calls & {function: string, open_s: Figure})[]} mpi
 * @property {Excerpt<MpiPath>} mpiPaths
 * @property {Excerpt<MemoryUse>} memory
 * @property {Excerpt<HeapPath>} heap
 * @property {Excerpt<Calls & {name: string | null, size: Figure, members: string | null}>}
 *   communicators
 * @property {Excerpt<Site>} sites
 * @property {{reason: string | null}[]} file_interfaces
 * @property {Excerpt<FileRow>} files
 * @property {Excerpt<FilePath>} filePaths
 * @property {{hot: {function: string | null, file: string, line: number, self: number,
 *   total: number}[], text: [file: string, lines: [line: number, text: string][]][]}} lines
 * @property {Table[]} tables
 */

/** @type {Data} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const functions = data.calls.functions.map(
  ([name, fullName, kind, module, file, line, suffix, namedCaller]) => ({
    name: name + suffix,
    brief: name,
    fullName: fullName ?? name,
    kind,
    line,
    namedCaller,
    module: data.calls.paths[module],
    file: data.calls.paths[file],
  }),
);
/** @typedef {(typeof functions)[number]} Func */

/** All ranks, or a selection from a very large job. */
const listedRanks = (data.ranks.columns.rank ?? []).map(
  (_, index) =>
    /** @type {Rank} */ ({
      ...Object.fromEntries(
        Object.entries(data.ranks.columns).map(([name, all]) => [name, all[index]]),
      ),
      index,
    }),
);

const sourceText = new Map(data.lines.text.map(([file, lines]) => [file, new Map(lines)]));

const { groups } = data.ranks;
const findings = data.findings.rows;

/**
 * @param {TimeSpread | null} spread
 * @returns {Spread | null}
 */
function timeSpread(spread) {
  return spread && [spread.min_s, spread.mean_s, spread.max_s, spread.min_rank, spread.max_rank];
}

/** @param {Figure[]} figures */
function sum(figures) {
  /** @type {Figure} */
  let total = null;
  for (const figure of figures) {
    if (figure !== null) total = (total ?? 0) + figure;
  }
  return total;
}

/** @param {Figure[]} figures */
function greatest(figures) {
  return figures.reduce((/** @type {number} */ most, figure) => Math.max(most, figure ?? 0), 0);
}

/**
 * @param {Figure} part
 * @param {Figure} whole
 */
function ratio(part, whole) {
  return part === null || !whole ? null : part / whole;
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const sorted = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = sorted.get(key);
    if (group) group.push(item);
    else sorted.set(key, [item]);
  }
  return sorted;
}
