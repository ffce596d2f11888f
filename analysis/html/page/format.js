// Figures and names for people, in the units of the text report.

const NOT_MEASURED = "n/a";

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  if (size !== 0 && size < 1) return value.toPrecision(3);
  return value.toFixed(size >= 99.95 || size === 0 ? 0 : size >= 9.995 ? 1 : 2);
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let index = 0;
  for (; Math.abs(value) >= step - 0.5 && index < units.length - 1; index++) value /= step;
  const digits = index === 0 && Number.isInteger(value) ? String(value) : threeDigits(value);
  return `${digits} ${units[index]}`.trim();
}

/** @param {Figure} nanoseconds */
function formatTime(nanoseconds) {
  if (nanoseconds === null) return NOT_MEASURED;
  if (nanoseconds === 0) return "0 s";
  if (nanoseconds >= 3600e9) return `${formatCount(nanoseconds / 3600e9)} h`;
  if (nanoseconds >= 999.5e9) return `${threeDigits(nanoseconds / 60e9)} min`;
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {Figure} seconds */
function formatSeconds(seconds) {
  return formatTime(seconds === null ? null : seconds * 1e9);
}

/** @param {Figure} bytes */
function formatBytes(bytes) {
  if (bytes === null) return NOT_MEASURED;
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

/** @param {Figure} count */
function formatCount(count) {
  if (count === null) return NOT_MEASURED;
  if (Math.abs(count) >= 1e6) return scaled(count, 1000, ["", "k", "M", "G", "T", "P"]);
  if (Number.isInteger(count) || Math.abs(count) >= 100) {
    return Math.round(count).toLocaleString("en-US");
  }
  return threeDigits(count);
}

/** @param {Figure} fraction */
function formatPercent(fraction) {
  if (fraction === null) return NOT_MEASURED;
  if (Math.abs(fraction) < 0.0005) return fraction > 0 ? "<0.1%" : "0.0%";
  return `${(100 * fraction).toFixed(1)}%`;
}

/**
 * @param {Figure} value
 * @param {string} unit as a table's column gives it
 */
function formatValue(value, unit) {
  if (value === null) return NOT_MEASURED;
  if (unit === "ns") return formatTime(value);
  if (unit === "s") return formatSeconds(value);
  if (unit === "bytes") return formatBytes(value);
  if (unit === "uJ") return scaled(value, 1000, ["µJ", "mJ", "J", "kJ", "MJ", "GJ"]);
  return `${formatCount(value)} ${unit}`.trim();
}

/**
 * Marks a formatted figure as an estimate.
 * @param {string} text
 */
function estimated(text) {
  return text === NOT_MEASURED ? text : `≈\u202f${text}`;
}

/** @param {Figure} seconds */
function formatEstimate(seconds) {
  return estimated(formatSeconds(seconds));
}

/**
 * For the waiting of a rank or a site, which a whole trace makes exact.
 * @param {Figure} seconds
 */
function formatWaiting(seconds) {
  return data.time.wait_exact ? formatSeconds(seconds) : formatEstimate(seconds);
}

/**
 * @param {Counter} counter
 * @returns {(value: Figure) => string}
 */
function counterFormat({ unit, estimated: isEstimate, partial }) {
  return value => {
    const text = formatValue(value, unit ?? "");
    return (isEstimate ? estimated(text) : text) + (partial && value !== null ? " (partial)" : "");
  };
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Sorted numbers as "0-3,8".
 * @param {number[]} numbers
 */
function formatList(numbers) {
  const runs = [];
  for (let first = 0, last = 0; first < numbers.length; first = ++last) {
    while (numbers[last + 1] === numbers[last] + 1) last++;
    runs.push(first === last ? numbers[first] : `${numbers[first]}-${numbers[last]}`);
  }
  return runs.join(",");
}

/**
 * The numbers of a list such as "0-3,8".
 * @param {string} list
 */
function parseList(list) {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Math.min(+last - +first + 1, 1e6) }, (_, i) => +first + i),
  );
}

/** @param {{ranks: number[], rankCount: number}} row */
function formatRanks({ ranks, rankCount }) {
  const runs = formatList(ranks).split(",");
  if (runs.length <= 6 && ranks.length === rankCount) return runs.join(",");
  return `${runs.slice(0, 6).join(",")}… (${counted(rankCount, "rank")})`;
}

/** @param {string} kind such as "late_sender" */
function formatKind(kind) {
  return kind === "io" ? "file access" : kind.replace(/_/g, " ");
}

/** @param {Group} group */
function groupName({ first, last }) {
  return first === last ? `rank ${first}` : `ranks ${first}–${last}`;
}

/** @param {Group} group */
function groupHosts({ firstHost, lastHost }) {
  return firstHost === lastHost ? firstHost : `${firstHost} … ${lastHost}`;
}

/** Says, where it is so, that a chart shows ranks in groups. */
function groupingNote() {
  return data.groupSize > 1 ? ` Ranks are shown in groups of ${data.groupSize}.` : "";
}

/**
 * @param {string | null} file
 * @param {Figure} line
 */
function formatPlace(file, line) {
  if (!file) return "";
  return file.slice(file.lastIndexOf("/") + 1) + (line ? `:${line}` : "");
}

/**
 * Gives up outer namespaces until a name fits.
 * @param {string} name
 * @param {number} pixels
 */
function fitName(name, pixels) {
  const outermost = /^\w+::/;
  while (7 * name.length > pixels && outermost.test(name)) name = name.replace(outermost, "");
  return name;
}
