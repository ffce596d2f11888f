// Boxes, labels and arrows on a canvas, in CSS pixels and the theme's colours.

class Pen {
  /**
   * Clears the canvas.
   * @param {CanvasRenderingContext2D} context
   */
  constructor(context) {
    this.context = context;
    this.width = context.canvas.clientWidth;
    /** @type {Map<string, string>} */
    this.colours = new Map();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, context.canvas.clientHeight);
    context.font = `500 11.5px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = "middle";
    context.textAlign = "center";
  }

  /** @param {string} name */
  colour(name) {
    const colour = this.colours.get(name) ?? rgb(themeColour(name));
    this.colours.set(name, colour);
    return colour;
  }

  /** @type {(colour: string, x: number, y: number, width: number, height: number) => void} */
  box(colour, x, y, width, height) {
    this.context.fillStyle = this.colour(colour);
    this.context.fillRect(x, y, width, height);
  }

  /** @type {(left: number, right: number, y: number, height: number) => void} */
  frame(left, right, y, height) {
    this.context.strokeStyle = this.colour("text");
    this.context.lineWidth = 2;
    this.context.strokeRect(left, y, right - left, height);
  }

  /**
   * Centred in the visible part of a range, and cut to fit there.
   * @type {(text: string, ink: string, left: number, right: number, y: number) => void}
   */
  label(text, ink, left, right, y) {
    const [from, to] = [Math.max(left, 0), Math.min(right, this.width)];
    if (to - from < 30) return;
    let fitted = fitName(spellOutControls(text), to - from);
    const share = (to - from - 6) / this.context.measureText(fitted).width;
    if (share < 1) fitted = `${fitted.slice(0, Math.max(0, share * fitted.length - 2))}…`;
    if (share < 1 && fitted.length < 6) return;
    this.context.fillStyle = ink;
    this.context.fillText(fitted, (from + to) / 2, y);
  }

  /**
   * Just before the visible part of a range, or inside it at the canvas's edge.
   * @type {(text: string, left: number, right: number, y: number) => void}
   */
  badge(text, left, right, y) {
    if (right < 0 || left > this.width) return;
    const width = Math.max(18, this.context.measureText(text).width + 10);
    const x = Math.max(left - width, 0);
    this.box("text", x, y - 9, width, 18);
    this.context.fillStyle = this.colour("card");
    this.context.fillText(text, x + width / 2, y + 0.5);
  }

  /** @type {(from: number[], to: number[], opacity: number) => void} an opaque one is bold */
  arrow([fromX, fromY], [toX, toY], opacity) {
    const { context } = this;
    const isBold = opacity === 1;
    const angle = Math.atan2(toY - fromY, toX - fromX),
      head = isBold ? 11 : 6;
    context.strokeStyle = context.fillStyle = this.colour("text");
    context.globalAlpha = opacity;
    context.lineWidth = isBold ? 2.5 : 1;
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX - (head / 2) * Math.cos(angle), toY - (head / 2) * Math.sin(angle));
    context.stroke();
    context.beginPath();
    context.moveTo(toX, toY);
    for (const side of [angle - 0.5, angle + 0.5])
      context.lineTo(toX - head * Math.cos(side), toY - head * Math.sin(side));
    context.fill();
    context.globalAlpha = 1;
  }
}
