// One image or curve, with its axes, zoom, contrast and readout.
"use strict";

const COLOURS = [[68, 1, 84], [70, 50, 127], [54, 92, 141], [39, 127, 142], [31, 161, 135], [74, 194, 109], [160, 218, 57], [253, 231, 37]];
const GREYS = [[0, 0, 0], [255, 255, 255]];
const WHOLE = { x: [0, 1], y: [0, 1] };

const between = ([first, last], share) => first + (last - first) * share;
const shareOf = ([first, last], value) => (value - first) / (last - first);
const withUnit = (name, unit) => (unit ? `${name} (${unit})` : name);

function numberText(value, digits = 4) {
  if (!Number.isFinite(value)) return "none";
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e7) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return size >= 1e-3 && size < 1e7 ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

function ticksOf(ends, most) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const least = (high - low) / Math.max(most, 2), decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= least), ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high && ticks.length < 50; ++i) ticks.push(i * step);
  return ticks;
}

// Of a logarithmic axis whose ends are exponents.
function logTicksOf([low, high], most) {
  if (high - low < 1) return ticksOf([10 ** low, 10 ** high], most).map(Math.log10);
  const decades = ticksOf([low, high], Math.min(most, high - low));
  return high - low > 3 ? decades : [...new Set([Math.floor(low), ...decades])]
    .flatMap((decade) => [1, 2, 5].map((factor) => decade + Math.log10(factor)))
    .filter((tick) => tick >= low && tick <= high);
}

function paletteOf(stops) {
  return Uint32Array.from({ length: 256 }, (_, level) => {
    const place = (level / 256) * (stops.length - 1), below = Math.floor(place);
    const [red, green, blue] = stops[below].map((own, i) => between([own, stops[below + 1][i]], place - below));
    return red | (green << 8) | (blue << 16) | (255 << 24);
  });
}

function canvasOf(pixels, width) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height: pixels.length / width });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
  return canvas;
}

class Panel {
  constructor(parent, about) {
    this.figure = document.getElementById("panel").content.firstElementChild.cloneNode(true);
    const part = (selector) => this.figure.querySelector(selector);
    Object.assign(this, { canvas: part("canvas"), low: part(".low"), high: part(".high"), log: part(".log"), readout: part("output"), title: part("h2") });
    part(".contrast").hidden = !about.isImage;
    this.log.checked = about.isLogarithmic;
    // The part that is shown, as shares of the columns and of the rows or the values' range.
    this.zoom = structuredClone(WHOLE);
    parent.append(this.figure);
    this.figure.addEventListener("input", () => this.shade());
    this.canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: false });
    this.canvas.addEventListener("pointermove", (event) => this.point(event));
    this.canvas.addEventListener("pointerleave", () => this.point(null));
    this.canvas.addEventListener("dblclick", () => {
      this.zoom = structuredClone(WHOLE);
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  show(about, values) {
    Object.assign(this, { about, values });
    this.title.textContent = withUnit(about.title, about.unit);
    this.shade();
  }

  scaled(value) {
    return this.log.checked ? Math.log10(value) : value;
  }

  // A few outliers must not set the contrast of a sample's image, which is grey.
  bulkOfValues() {
    const stride = Math.ceil(this.values.length / 30011) | 1;
    const some = Float32Array.from({ length: Math.ceil(this.values.length / stride) }, (_, i) => this.values[i * stride]).filter(Number.isFinite).sort();
    const spared = Math.floor(some.length / 1000);
    return some.subarray(spared, some.length - spared);
  }

  rangeOfValues() {
    const { values, about } = this;
    let [low, high] = [Infinity, -Infinity];
    const some = about.isGrey ? this.bulkOfValues() : values;
    for (const value of some) {
      const own = this.scaled(value);
      if (Number.isFinite(own)) [low, high] = [Math.min(low, own), Math.max(high, own)];
    }
    if (low > high) return [0, 1];
    if (this.log.checked) low = Math.max(low, high - 8);
    const margin = high - low <= 1e-5 * Math.abs(high) ? Math.abs(high) / 10 || 1 : about.isImage ? 0 : (high - low) / 20;
    return [low - margin, high + margin];
  }

  shade() {
    const all = this.rangeOfValues(), { about, values } = this;
    this.range = [between(all, +this.low.value), between(all, Math.max(+this.high.value, +this.low.value + 0.005))];
    if (about.isImage) {
      const palette = paletteOf(about.isGrey ? GREYS : COLOURS), pixels = new Uint32Array(values.length), isLog = this.log.checked;
      const [low, high] = this.range, gain = 256 / (high - low);
      for (let i = 0; i < values.length; ++i) {
        const level = ((isLog ? Math.log10(Math.max(values[i], 1e-38)) : values[i]) - low) * gain;
        if (!Number.isNaN(level)) pixels[i] = palette[Math.min(Math.max(level, 0), 255) | 0];
      }
      this.image = canvasOf(pixels, about.columns);
      this.bar = canvasOf(palette.reverse(), 1);
    }
    this.draw();
  }

  // Where the data go on the canvas, and the axes' values at the left and right, bottom and top.
  layOut() {
    const { about, zoom, canvas } = this, ends = (axis, shares) => shares.map((share) => between([axis.first, axis.last], share));
    const x = ends(about.x, zoom.x), rows = about.rowsRunDown ? zoom.y.toReversed() : zoom.y;
    const y = about.isImage ? ends(about.y, rows) : zoom.y.map((share) => between(this.range, share));
    const box = { left: 70, top: 10, width: canvas.clientWidth - (about.isImage ? 160 : 90), height: canvas.clientHeight - 52 };
    if (about.isToScale) {
      const shape = Math.abs((x[1] - x[0]) / (y[1] - y[0])), width = Math.min(box.width, box.height * shape);
      box.left += (box.width - width) / 2;
      box.top += (box.height - width / shape) / 2;
      Object.assign(box, { width, height: width / shape });
    }
    Object.assign(this, { box, x, y, rows });
  }

  draw() {
    const { canvas, about } = this, density = devicePixelRatio;
    if (!about || canvas.clientWidth < 200) return;
    [canvas.width, canvas.height] = [canvas.clientWidth * density, canvas.clientHeight * density];
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    this.layOut();
    this.drawAxes(pen);
    const { left, top, width, height } = this.box;
    pen.beginPath();
    pen.rect(left, top, width, height);
    pen.clip();
    about.isImage ? this.drawImage(pen) : this.drawCurve(pen);
    this.readOut();
  }

  drawAxes(pen) {
    const { about, box: { left, top, width, height } } = this, bottom = top + height;
    Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: "#98a2b3", strokeStyle: "#2a303b", textBaseline: "middle" });
    const text = (words, x, y, textAlign) => Object.assign(pen, { textAlign }).fillText(words, x, y);
    const upward = (ends, isLog, draw) => {
      for (const tick of (isLog ? logTicksOf : ticksOf)(ends, height / 40))
        draw(numberText(isLog ? 10 ** tick : tick, 7), Math.round(bottom - height * shareOf(ends, tick)) + 0.5);
    };
    for (const tick of ticksOf(this.x, width / 70)) {
      const x = Math.round(left + width * shareOf(this.x, tick)) + 0.5;
      pen.strokeRect(x, about.isImage ? bottom : top, 0, about.isImage ? 5 : height + 5);
      text(numberText(tick, 7), x, bottom + 15, "center");
    }
    upward(this.y, !about.isImage && this.log.checked, (words, y) => {
      pen.strokeRect(left - 5, y, about.isImage ? 5 : width + 5, 0);
      text(words, left - 8, y, "right");
    });
    pen.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
    text(withUnit(about.x.name, about.x.unit), left + width / 2, bottom + 33, "center");
    if (!about.isImage) return;
    pen.drawImage(this.bar, left + width + 12, top, 12, height);
    upward(this.range, this.log.checked, (words, y) => text(words, left + width + 30, y, "left"));
    pen.save();
    pen.rotate(-Math.PI / 2);
    text(withUnit(about.y.name, about.y.unit), -top - height / 2, left - 58, "center");
    pen.restore();
  }

  drawImage(pen) {
    const { box, zoom, rows } = this, across = box.width / (zoom.x[1] - zoom.x[0]), down = box.height / (rows[0] - rows[1]);
    pen.imageSmoothingEnabled = across < this.about.columns;
    pen.transform(across, 0, 0, down, box.left - across * zoom.x[0], box.top - down * rows[1]);
    pen.drawImage(this.image, 0, 0, 1, 1);
  }

  drawCurve(pen) {
    const { box, values } = this;
    pen.beginPath();
    let isBroken = true;
    values.forEach((value, i) => {
      const y = box.top + box.height * (1 - shareOf(this.y, this.scaled(value)));
      pen[isBroken ? "moveTo" : "lineTo"](box.left + box.width * shareOf(this.zoom.x, (i + 0.5) / values.length), y);
      isBroken = !Number.isFinite(y);
    });
    Object.assign(pen, { strokeStyle: "#4cc2ff", lineWidth: 1.5, lineJoin: "round" }).stroke();
  }

  // As shares of the box, from its left and its bottom.
  placeOf(event) {
    return [(event.offsetX - this.box.left) / this.box.width, 1 - (event.offsetY - this.box.top) / this.box.height];
  }

  moveTo(axis, first, span) {
    const start = Math.min(Math.max(first, 0), 1 - span);
    this.zoom[axis] = [start, start + span];
  }

  scroll(event) {
    event.preventDefault();
    const [across, up] = this.placeOf(event), factor = Math.exp(event.deltaY / 500);
    for (const [axis, share] of [["x", across], ["y", this.about.rowsRunDown ? 1 - up : up]]) {
      // A curve zooms along its values only with the shift key.
      if (!this.about.isImage && (axis === "y") !== event.shiftKey) continue;
      const [first, last] = this.zoom[axis], span = Math.min(Math.max((last - first) * factor, 1e-3), 1);
      this.moveTo(axis, between([first, last], share) - share * span, span);
    }
    this.draw();
  }

  point(event) {
    this.pointer = event && this.box && this.placeOf(event);
    if (!event?.buttons || !this.box) return this.readOut();
    const moves = { x: event.movementX / this.box.width, y: (event.movementY / this.box.height) * (this.about.rowsRunDown ? 1 : -1) };
    for (const [axis, [first, last]] of Object.entries(this.zoom)) this.moveTo(axis, first - moves[axis] * (last - first), last - first);
    this.draw();
  }

  readOut() {
    const { about, pointer } = this;
    this.readout.textContent = "";
    if (!pointer?.every((share) => share >= 0 && share < 1)) return;
    const column = Math.floor(between(this.zoom.x, pointer[0]) * about.columns);
    const row = about.isImage ? Math.min(Math.floor(between(this.rows, pointer[1]) * about.rows), about.rows - 1) : 0;
    const place = (axis, index, count) => `${axis.name} = ${numberText(between([axis.first, axis.last], (index + 0.5) / count), 5)} ${axis.unit}`;
    const parts = [place(about.x, column, about.columns), about.isImage && place(about.y, row, about.rows), `value = ${numberText(this.values[row * about.columns + column], 5)} ${about.unit}`];
    this.readout.textContent = parts.filter(Boolean).join("     ");
  }
}
