// Building elements. Names from the run only ever become text nodes or attribute values, never
// markup, which is what keeps a hostile name harmless.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * Shows characters that would hide, or reorder the text around them.
 * @param {string} text
 */
function spellOutControls(text) {
  return text.replace(/[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, control => {
    const hex = control.charCodeAt(0).toString(16).padStart(2, "0");
    return control === "\n" ? "\\n" : `\\${hex.length > 2 ? "u" : "x"}${hex}`;
  });
}

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) node.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? spellOutControls(child) : child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {Element} node
 * @param {...(Child | Child[])} children
 */
function refill(node, ...children) {
  node.replaceChildren();
  furnish(node, {}, children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} title
 * @param {Child | Child[]} explanation
 * @param {...(Child | Child[])} content
 */
function card(title, explanation, ...content) {
  return el(
    "section",
    { class: "card" },
    el("h2", {}, title),
    explanation && el("p", { class: "note" }, explanation),
    ...content,
  );
}

/**
 * Stands in for a view whose data the run does not have.
 * @param {string} what
 * @param {string} cure
 */
function absentCard(what, cure) {
  return el("section", { class: "card absent" }, el("h2", {}, what), el("p", {}, cure));
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action) {
  const node = el("button", { type: "button" }, text);
  node.addEventListener("click", action);
  return node;
}

/**
 * A labelled drop-down list.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} onChange
 */
function choice(label, options, chosen, onChange) {
  const select = el(
    "select",
    { name: label },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
  select.addEventListener("change", () => onChange(select.value));
  return el("label", {}, label, select);
}

/**
 * @param {string} label
 * @param {string} text
 * @param {(text: string) => void} onInput
 */
function searchBox(label, text, onInput) {
  const input = el("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: text,
  });
  input.addEventListener("input", () => onInput(input.value));
  return input;
}

/**
 * Finds what was typed anywhere in a name, in any case; or, if it is in quotes, just that name.
 * @param {string} typed
 * @returns {((name: string) => boolean) | null} null if nothing was typed
 */
function textMatcher(typed) {
  const [, exact] = /^"(.*)"$/s.exec(typed.trim()) ?? [];
  const part = typed.trim().toLowerCase();
  if (exact) return name => name === exact;
  return part ? name => name.toLowerCase().includes(part) : null;
}

/** @param {[colour: string, text: string][]} entries CSS colours and what they mean */
function legend(entries) {
  return el(
    "ul",
    { class: "legend" },
    entries.map(([colour, text]) =>
      el("li", {}, el("span", { class: "swatch", style: `background:${colour}` }), text),
    ),
  );
}

/** @param {[name: string, value: Child][]} entries */
function definitions(entries) {
  return el(
    "dl",
    {},
    entries
      .filter(([, value]) => value)
      .flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/**
 * Shows the tooltip near a point of the window.
 * @param {number} x
 * @param {number} y
 * @param {string[]} lines The first is the heading.
 */
function showTooltip(x, y, [heading, ...lines]) {
  const tooltip = byId("tooltip");
  refill(
    tooltip,
    el("strong", {}, heading),
    lines.filter(Boolean).map(line => el("div", {}, line)),
  );
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - width - 20))}px`;
  tooltip.style.top = `${y + 18 + height > innerHeight ? y - height - 10 : y + 18}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * Gives an element a tooltip for both the pointer and the keyboard.
 * @template {HTMLElement} E
 * @param {E} node
 * @param {() => string[]} describe
 */
function withTooltip(node, describe) {
  node.addEventListener("pointermove", event =>
    showTooltip(event.clientX, event.clientY, describe()),
  );
  node.addEventListener("focus", () => {
    const box = node.getBoundingClientRect();
    if (node.matches(":focus-visible")) showTooltip(box.left, box.bottom - 12, describe());
  });
  node.addEventListener("pointerleave", hideTooltip);
  node.addEventListener("blur", hideTooltip);
  return node;
}

/**
 * The present theme's value of a colour variable, for drawing on a canvas.
 * @param {string} name
 * @returns {number[]} red, green and blue
 */
function themeColour(name) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  return [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
}
