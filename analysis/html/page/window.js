// A kept window on a canvas: ranks against time, with their calls, messages and sampled functions,
// and the chain of waits drawn over them.

const CALL_LANE = 22; // CSS pixels
const FUNCTION_LANE = 17;

/**
 * @param {KeptWindow} kept
 * @param {number} row
 */
function rowName({ rows }, row) {
  const { rank, thread } = rows[row];
  return thread ? `rank ${rank}.${thread}` : `rank ${rank}`;
}

/**
 * @param {KeptWindow} kept
 * @param {number} site
 */
function siteName(kept, site) {
  return kept.sites[site].function ?? "the end of the run";
}

/**
 * Something on a row that can be pointed at.
 * @typedef {{start: number, end: number, isSample?: boolean, describe: () => string[]}} Span
 */

class WindowChart {
  /**
   * @param {KeptWindow} kept
   * @param {URLSearchParams} settings
   */
  constructor(kept, settings) {
    this.kept = kept;
    this.gap = kept.rows.length > 6 ? 9 : 28; // leaves room for the arrows, where there is any
    /** The top of each row, and then the height of all. */
    this.tops = [0];
    for (const row of kept.rows) {
      const height = CALL_LANE + this.gap + (row.samples.length > 0 ? FUNCTION_LANE : 0);
      this.tops.push(this.tops[this.tops.length - 1] + height);
    }
    this.spans = kept.rows.map((_, row) => this.spansOf(row));
    this.canvas = el("canvas");
    this.width = 0; // of the canvas, in CSS pixels
    this.cursor = el("div", { class: "cursor", hidden: true });
    this.ticks = el("div", { class: "column-ticks", "aria-hidden": "true" });
    this.plot = el(
      "div",
      {
        class: "plot",
        tabindex: 0,
        role: "application",
        "aria-label": "Ranks against time. Arrow keys read its calls; plus and minus zoom.",
        style: `height:${this.tops[kept.rows.length]}px`,
      },
      this.canvas,
      this.cursor,
    );
    const [from, to] = ["from", "to"].map(name => Number(settings.get(name) ?? NaN));
    const range = from < to ? this.within(from, to) : this.chainRange();
    this.from = range[0];
    this.to = range[1];
    /** Where the keyboard is. */
    this.row = kept.chain[0]?.row ?? 0;
    this.time = kept.chain[0]?.start ?? 0;
    this.listen();
    paintWhenSized(this.canvas, { rows: 1, columns: 1, paint: () => this.paint() });
  }

  chainRange() {
    return this.within(-0.25 * this.kept.length, 1.25 * this.kept.length);
  }

  /**
   * A range moved, and if need be cut, to lie in the window.
   * @param {number} from
   * @param {number} to
   */
  within(from, to) {
    const { start, end } = this.kept;
    const length = Math.max(100, Math.min(to - from, end - start));
    const first = Math.max(start, Math.min(from, end - length));
    return [Math.round(first), Math.round(first + length)];
  }

  /** @param {number[]} range */
  show([from, to]) {
    [this.from, this.to] = this.within(from, to);
    this.cursor.hidden = true;
    hideTooltip();
    this.paint();
  }

  /** @param {number[]} range */
  keep(range) {
    this.show(range);
    remember({ from: this.from, to: this.to });
  }

  /** @param {number} factor */
  zoom(factor, centre = (this.from + this.to) / 2) {
    this.keep([this.from, this.to].map(edge => centre + (edge - centre) / factor));
  }

  /**
   * @param {number} row
   * @returns {Span[]} the calls and the time between them in order, and then the samples
   */
  spansOf(row) {
    const { kept } = this;
    const { calls, samples, host } = kept.rows[row];
    const who = `${rowName(kept, row)} on ${host}`;
    /** @type {(start: number, end: number) => string[]} */
    const received = (start, end) =>
      kept.messages.rows
        .filter(([, , to, at]) => to === row && at > start && at <= end)
        .slice(0, 4)
        .map(([from, , , , bytes]) => {
          const size = bytes ? `${formatBytes(bytes)} or more` : "a message";
          return `Got ${size} from ${rowName(kept, from)}`;
        });
    const timed = calls.flatMap(([before, start, until, end, site, offCpu, stalled]) => [
      {
        start: before,
        end: start,
        describe: () => [
          `Outside MPI: ${formatTime(start - before)}`,
          who,
          offCpu > 0 ? `Preempted or suspended: ${formatTime(offCpu)}` : "",
        ],
      },
      {
        start,
        end,
        describe: () => [
          `${siteName(kept, site)}: ${formatTime(end - start)}`,
          who,
          [kept.sites[site].caller, formatPlace(kept.sites[site].file, kept.sites[site].line)]
            .filter(Boolean)
            .join(" · "),
          until === null ? "Not matched with another rank" : `Waited ${formatTime(until - start)}`,
          stalled > 0 ? `It or a partner was preempted for ${formatTime(stalled)}` : "",
          ...received(start, end),
        ],
      },
    ]);
    const sampled = samples.map(([start, end, func]) => ({
      start,
      end,
      isSample: true,
      describe: () => [
        `${kept.functions[func].brief}: ${estimated(formatTime(end - start))}`,
        `${who}, sampled`,
        kept.functions[func].callers.length > 0
          ? `Under ${kept.functions[func].callers.join(" > ")}`
          : "",
      ],
    }));
    return [...timed, ...sampled].filter(span => span.end > span.start);
  }

  /** @param {number} time */
  x(time) {
    const x = (this.width * (time - this.from)) / (this.to - this.from);
    // Far outside the canvas, coordinates lose their precision.
    return Math.max(-1e5, Math.min(1e5, x));
  }

  /** @param {number} row the top of its lane of calls */
  y(row) {
    return this.tops[row] + this.gap / 2;
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const box = this.plot.getBoundingClientRect();
    return this.from + ((event.clientX - box.left) / box.width) * (this.to - this.from);
  }

  /**
   * @param {number} row
   * @param {Span | undefined} span
   * @param {number} [pointer] its place across the screen
   */
  point(row, span, pointer) {
    this.cursor.hidden = !span;
    if (!span) return hideTooltip();
    const left = Math.max(0, this.x(span.start));
    const width = Math.max(1, Math.min(this.width, this.x(span.end)) - left);
    this.cursor.style.cssText =
      `left:${left}px;width:${width}px;top:${this.y(row) + (span.isSample ? CALL_LANE : 0)}px;` +
      `height:${span.isSample ? FUNCTION_LANE : CALL_LANE}px`;
    const box = this.cursor.getBoundingClientRect();
    showTooltip(pointer ?? box.left, box.bottom - 8, span.describe());
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const y = event.clientY - this.plot.getBoundingClientRect().top;
    const row = this.tops.findIndex(top => top > y) - 1;
    const time = this.timeAt(event);
    const isSample = y > this.y(row) + CALL_LANE;
    // A call of under a pixel can still be pointed at.
    const reach = (2 * (this.to - this.from)) / this.width;
    const [shortest] = (this.spans[row] ?? [])
      .filter(span => Boolean(span.isSample) === isSample)
      .filter(span => span.start - reach <= time && time <= span.end + reach)
      .sort((a, b) => a.end - a.start - (b.end - b.start));
    this.point(row, shortest, event.clientX);
  }

  /**
   * Moves the keyboard's place by rows, or along its row.
   * @param {number} rows
   * @param {number} places
   */
  step(rows, places) {
    this.row = Math.max(0, Math.min(this.spans.length - 1, this.row + rows));
    const spans = this.spans[this.row].filter(span => !span.isSample);
    const next = spans.findIndex(span => span.end > this.time);
    const at = (next < 0 ? spans.length - 1 : next) + places;
    const span = spans[Math.max(0, Math.min(spans.length - 1, at))];
    if (span && places) this.time = span.start;
    const half = (this.to - this.from) / 2;
    if (span && places && (span.end < this.from || span.start > this.to))
      this.keep([span.start - half, span.start + half]);
    this.point(this.row, span);
  }

  listen() {
    const { plot } = this;
    /** @type {number | null} the time that is being dragged */
    let held = null;
    plot.addEventListener("pointerdown", event => {
      held = this.timeAt(event);
      plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener("pointermove", event => {
      if (held === null) return this.hover(event);
      const shift = held - this.timeAt(event);
      this.show([this.from + shift, this.to + shift]);
    });
    plot.addEventListener("lostpointercapture", () => {
      held = null;
      this.keep([this.from, this.to]);
    });
    plot.addEventListener("dblclick", event => this.zoom(3, this.timeAt(event)));
    plot.addEventListener("keydown", event => {
      const far = event.shiftKey ? 10 : 1;
      const action = {
        ArrowUp: () => this.step(-1, 0),
        ArrowDown: () => this.step(1, 0),
        ArrowLeft: () => this.step(0, -far),
        ArrowRight: () => this.step(0, far),
        "+": () => this.zoom(2, this.time),
        Enter: () => this.zoom(2, this.time),
        "-": () => this.zoom(0.5),
        Escape: () => this.keep(this.chainRange()),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
    plot.addEventListener("focus", () => plot.matches(":focus-visible") && this.step(0, 0));
    for (const name of ["pointerleave", "blur"])
      plot.addEventListener(name, () => this.point(0, undefined));
  }

  /**
   * @param {Pen} pen
   * @param {number} row
   */
  paintRow(pen, row) {
    const { kept } = this;
    const top = this.y(row);
    const { calls, samples } = kept.rows[row];
    /** @type {(colour: string, from: number, to: number, least?: number) => void} */
    const bar = (colour, from, to, least = 0) =>
      pen.box(colour, this.x(from), top, Math.max(least, this.x(to) - this.x(from)), CALL_LANE);
    for (const [before, , , end] of calls) {
      const [left, height] = [this.x(before), this.tops[row + 1] - this.tops[row]];
      pen.box("card", left - 1, this.tops[row], this.x(end) - left + 2, height);
    }
    for (const [before, start] of calls) bar("compute", before, start);
    for (const [, start, until, end] of calls) {
      bar(until === null ? "unsplit" : "transfer", start, end, 1);
      if (until !== null) bar("waiting", start, until);
    }
    // How long it lacked a CPU is known, but not when, so that takes a part of the height.
    /** @type {(from: number, to: number, time: number) => void} */
    const offCpu = (from, to, time) => {
      const height = CALL_LANE * Math.min(1, time / (to - from) || 0);
      pen.box("system", this.x(from), top, this.x(to) - this.x(from), height);
    };
    for (const [before, start, until, end, , preempted, stalled] of calls) {
      offCpu(before, start, preempted);
      offCpu(until ?? start, end, stalled);
    }
    if (row > 0 && kept.rows[row].rank > kept.rows[row - 1].rank + 1)
      pen.box("boundary", 0, this.tops[row], pen.width, 1);
    for (const [, start, until, end, site] of calls) {
      const isWait = until !== null && until - start > (end - start) / 2;
      const [from, to] = isWait ? [start, until] : [until ?? start, end];
      const ink = isWait ? "#ffffff" : "#000000";
      pen.label(siteName(kept, site), ink, this.x(from), this.x(to), top + CALL_LANE / 2);
    }
    for (const [start, end, func] of samples) {
      const [left, right] = [this.x(start), this.x(end)];
      const width = Math.max(1, right - left - 1);
      pen.box("program", left, top + CALL_LANE + 1, width, FUNCTION_LANE - 1);
      const middle = top + CALL_LANE + FUNCTION_LANE / 2 + 1;
      pen.label(kept.functions[func].brief, pen.colour("text"), left, right, middle);
    }
  }

  /**
   * @param {Pen} pen
   * @param {[row: number, time: number]} from
   * @param {[row: number, time: number]} to
   * @param {number} opacity
   */
  paintArrow(pen, [fromRow, fromTime], [toRow, toTime], opacity) {
    const inset = fromRow < toRow ? CALL_LANE - 4 : 4;
    pen.arrow(
      [this.x(fromTime), this.y(fromRow) + inset],
      [this.x(toTime), this.y(toRow) + CALL_LANE - inset],
      opacity,
    );
  }

  /** @param {Pen} pen */
  paintChain(pen) {
    const { chain } = this.kept;
    for (const { row, start, until, late } of chain) {
      pen.frame(this.x(start), this.x(until), this.y(row), CALL_LANE);
      if (late) this.paintArrow(pen, [late.row, until], [row, until], 1);
    }
    const { late, until } = chain[chain.length - 1] ?? {};
    if (late) {
      pen.frame(this.x(late.since), this.x(until), this.y(late.row), CALL_LANE);
      const [func, time] = late.functions[0] ?? [];
      const middle = this.y(late.row) + CALL_LANE / 2;
      if (func !== undefined) {
        const text = estimated(`${formatTime(time)} in ${this.kept.functions[func].brief}`);
        pen.label(text, "#000000", this.x(late.since), this.x(until), middle);
      }
      pen.badge("root", this.x(late.since), this.x(until), middle);
    }
    chain.forEach(({ row, start, until }, index) =>
      pen.badge(String(index + 1), this.x(start), this.x(until), this.y(row) + CALL_LANE / 2),
    );
  }

  drawTicks() {
    const step = roundSteps(this.to - this.from, 8)[1] ?? 1;
    const first = Math.ceil(this.from / step);
    const ticks = Array.from({ length: Math.floor(this.to / step) - first + 1 }, (_, i) => {
      const time = (first + i) * step;
      // Deep in, three digits would be the same for every tick.
      const text =
        Math.abs(first) < 100 || i === 0
          ? (time < 0 ? "−" : "") + formatTime(Math.abs(time))
          : `+${formatTime(i * step)}`;
      return el("span", { style: `left:${this.x(time)}px` }, text);
    });
    refill(this.ticks, ticks);
  }

  paint() {
    const context = this.canvas.getContext("2d");
    if (!context) return;
    const pen = new Pen(context);
    this.width = pen.width;
    this.kept.rows.forEach((_, row) => this.paintRow(pen, row));
    const messages = this.kept.messages.rows.filter(
      ([, sent, , received]) => received >= this.from && sent <= this.to && sent >= this.kept.start,
    );
    for (const [from, sent, to, received] of messages)
      this.paintArrow(pen, [from, sent], [to, received], messages.length > 40 ? 0.22 : 0.5);
    this.paintChain(pen);
    this.drawTicks();
  }

  elements() {
    const { kept } = this;
    const chained = kept.chain.flatMap(step => [step.row, step.late?.row]);
    return [
      el(
        "div",
        { class: "controls" },
        button("Zoom in", () => this.zoom(2)),
        button("Zoom out", () => this.zoom(0.5)),
        button("Fit the chain", () => this.keep(this.chainRange())),
      ),
      el(
        "div",
        { class: "heat-map window" },
        el(
          "div",
          { class: "row-ticks" },
          kept.rows.map((_, row) =>
            el(
              "span",
              {
                class: chained.includes(row) && "in-chain",
                style: `top:${this.y(row) + CALL_LANE / 2}px`,
              },
              rowName(kept, row),
            ),
          ),
        ),
        this.plot,
        this.ticks,
      ),
      legend([
        ["var(--compute)", "Outside MPI"],
        ["var(--program)", "Sampled functions"],
        ["var(--waiting)", "Waiting"],
        ["var(--transfer)", "MPI transfer"],
        ["var(--unsplit)", "MPI, not split"],
        ["var(--system)", "Without a CPU"],
        ["var(--hatch)", "Outside the window"],
        ["var(--text)", "The chain; thin arrows are messages"],
      ]),
    ];
  }
}
