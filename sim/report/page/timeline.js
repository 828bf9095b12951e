// Draws the rows that timeline_view.cpp writes, all on one time axis. Times are in nanoseconds.
"use strict";

// As in Tone, of html.hpp. A slice's `paint` is twice its tone, plus one if it is off the critical path.
const TONES = ["gpu", "upload", "download", "loader", "host", "wait", "exchange"];
const PALE = 0.35;
const SHORTEST_VIEW = 100;
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "us"], [1, "ns"]];
const SIZE_UNITS = [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]];

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// To four digits, or to as many as tell apart values that are `step` apart.
function format(value, units, step) {
  const [size, unit] = units.find(([size]) => value >= size) ?? units.at(-1);
  const digits = step ? clamp(Math.ceil(Math.log10(value / step + 1)) + 1, 1, 15) : 4;
  return value === 0 ? "0" : `${Number((value / size).toPrecision(digits))} ${unit}`;
}

// Each slice is "start since the last start, length, paint, name, range, bytes", and a merged one adds "count, busy time".
function readSlices(text, names) {
  let start = 0;
  return text.split(";").filter(Boolean).map((fields) => {
    const [step, length, paint, name, range, bytes, count = 1, busy = length] = fields.split(",").map(Number);
    start += step;
    return { start, end: start + length, paint, name: names[name], range: names[range], bytes, count, busy };
  });
}

// `span` is the time in view.
function describe(slice, isPath, span) {
  const time = (value) => format(value, TIME_UNITS);
  const merged = slice.count > 1;
  const facts = [`${time(slice.busy)}${merged ? " in all" : ""}, from ${format(slice.start, TIME_UNITS, span / 100)}`];
  // The bytes of merged compute are those of a stray memset among kernels.
  if (slice.bytes > 0 && !(merged && TONES[slice.paint >> 1] === "gpu")) {
    facts.push(format(slice.bytes, SIZE_UNITS));
    if (slice.busy > 0) facts.push(`${Number((slice.bytes / slice.busy).toPrecision(3))} GB/s`);
  }
  if (slice.range) facts.push(`in ${slice.range}`);
  if (!isPath && slice.paint % 2 === 0) facts.push("on the critical path");
  return `${merged ? `${slice.count} merged; the longest is ` : ""}${slice.name}\n${facts.join(" · ")}`;
}

class Timeline {
  constructor(root) {
    this.root = root;
    this.axis = root.querySelector(".axis canvas");
    this.tip = root.querySelector(".tip");
    this.colours = TONES.map((tone) => getComputedStyle(root).getPropertyValue(`--${tone}`));
    this.rows = [...root.querySelectorAll(".run")].flatMap((run) => {
      const names = [...run.querySelector("template").content.children].map((name) => name.textContent);
      return [...run.querySelectorAll("canvas")].map((canvas) => ({
        canvas,
        length: Number(run.dataset.length),
        isPath: canvas.parentElement.classList.contains("path"),
        slices: readSlices(canvas.dataset.slices, names),
      }));
    });
    this.length = Math.max(SHORTEST_VIEW, ...this.rows.map((row) => row.length));
    this.pointers = new Map();
    this.listen();
    this.show(0, this.length);
  }

  show(from, span) {
    this.span = clamp(span, SHORTEST_VIEW, this.length);
    this.from = clamp(from, 0, this.length - this.span);
    this.tip.hidden = true;
    const ends = [this.from, this.from + this.span].map((time) => format(time, TIME_UNITS, this.span / 100));
    this.root.querySelector("output").textContent = ends.join(" to ");
    this.drawAxis();
    for (const row of this.rows) if (!row.canvas.closest("details:not([open])")) this.drawRow(row);
  }

  // The time at `anchor`, a share of the width, stays where it is.
  zoom(factor, anchor = 0.5) {
    const span = clamp(this.span / factor, SHORTEST_VIEW, this.length);
    this.show(this.from + anchor * (this.span - span), span);
  }

  pan(share) {
    this.show(this.from + share * this.span, this.span);
  }

  // Clears a canvas. Drawing is in the device's pixels, which keeps edges sharp.
  prepare(canvas) {
    const ratio = window.devicePixelRatio;
    const width = (canvas.width = Math.max(1, Math.round(canvas.clientWidth * ratio)));
    const height = (canvas.height = Math.round(canvas.clientHeight * ratio));
    const pen = canvas.getContext("2d");
    pen.font = `${11 * ratio}px system-ui, sans-serif`;
    pen.textBaseline = "middle";
    return { pen, width, height, ratio, x: (time) => ((time - this.from) / this.span) * width };
  }

  drawAxis() {
    const { pen, width, height, ratio, x } = this.prepare(this.axis);
    const least = (this.span * 85 * ratio) / width;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= least);
    pen.fillStyle = "#59626d";
    pen.fillRect(0, height - ratio, width, ratio);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.from + this.span; ++tick) {
      const left = Math.round(x(tick * step));
      const label = format(tick * step, TIME_UNITS, step);
      pen.fillRect(left, height - 6 * ratio, ratio, 6 * ratio);
      if (left + pen.measureText(label).width <= width) pen.fillText(label, left, 9 * ratio);
    }
  }

  // Wide slices are boxes. The rest are summed for each column of pixels, which is filled as high as it is busy.
  drawRow(row) {
    const { pen, width, height, ratio, x } = this.prepare(row.canvas);
    const fill = (paint, ...box) => {
      pen.fillStyle = this.colours[paint >> 1];
      pen.globalAlpha = paint % 2 ? PALE : 1;
      pen.fillRect(...box);
      pen.globalAlpha = 1;
    };
    pen.fillStyle = "#f1f3f5";
    pen.fillRect(0, 0, clamp(x(row.length), 0, width), height);

    const shares = [];
    for (const slice of row.slices) {
      if (slice.start > this.from + this.span) break;
      if (slice.end < this.from) continue;
      const left = Math.max(x(slice.start), 0);
      const right = Math.min(x(slice.end), width);
      if (slice.count === 1 && right - left >= 6 * ratio) {
        const room = Math.round(right) - Math.round(left) - (row.isPath ? 0 : 1);
        fill(slice.paint, Math.round(left), 0, room, height);
        if (row.isPath || room < 50 * ratio) continue;
        pen.fillStyle = slice.paint % 2 || TONES[slice.paint >> 1] === "download" ? "#1c2128" : "#fff";
        const letters = Math.floor(room / (6.5 * ratio)) - 1;
        const label = slice.name.length > letters ? `${slice.name.slice(0, letters - 1)}…` : slice.name;
        pen.fillText(label, left + 4 * ratio, height / 2 + ratio, room - 8 * ratio);
        continue;
      }
      const columns = (shares[slice.paint] ??= new Float32Array(width));
      const density = slice.busy / Math.max(slice.end - slice.start, 1);
      for (let column = Math.floor(left); column < right; ++column) {
        columns[column] += density * (Math.min(right, column + 1) - Math.max(left, column));
      }
    }
    for (let column = 0; column < width; ++column) {
      const total = shares.reduce((sum, columns) => sum + columns[column], 0);
      if (total === 0) continue;
      // However little there is, it shows.
      const scale = clamp(total * height, ratio, height) / total;
      let top = height;
      shares.forEach((columns, paint) => {
        const part = columns[column] * scale;
        if (part > 0) fill(paint, column, (top -= part), 1, part);
      });
    }
  }

  // Where an event is, as a share of the axis.
  place(event) {
    const box = this.axis.getBoundingClientRect();
    return (event.clientX - box.left) / box.width;
  }

  hover(event) {
    const row = this.rows.find((row) => row.canvas === event.target);
    const time = this.from + this.place(event) * this.span;
    let reach = (3 * this.span) / this.axis.clientWidth;
    let nearest = null;
    for (const slice of row?.slices ?? []) {
      const distance = Math.max(slice.start - time, time - slice.end, 0);
      if (distance <= reach) [nearest, reach] = [slice, distance];
    }
    this.tip.hidden = !nearest;
    if (!nearest) return;
    this.tip.textContent = describe(nearest, row.isPath, this.span);
    const box = this.root.getBoundingClientRect();
    this.tip.style.left = `${clamp(event.clientX - box.left + 10, 0, box.width - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${row.canvas.getBoundingClientRect().bottom - box.top + 6}px`;
  }

  // One pointer drags, and two pinch.
  move(event) {
    const before = this.pointers.get(event.pointerId);
    if (before === undefined || event.buttons === 0) return this.hover(event);
    const now = this.place(event);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.pointers.set(event.pointerId, now);
    if (other === undefined) this.pan(before - now);
    else if (before !== other) this.zoom(Math.abs((now - other) / (before - other)), other);
  }

  // A plain wheel scrolls the page. A touchpad's pinch arrives as a wheel with Ctrl.
  wheel(event) {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (zooms) this.zoom(2 ** (-clamp(event.deltaY, -50, 50) / 50), this.place(event));
    else this.pan(event.deltaX / this.axis.clientWidth);
  }

  listen() {
    const actions = {
      "+": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      0: () => this.show(0, this.length),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
    };
    this.root.addEventListener("click", (event) => actions[event.target.value]?.());
    this.root.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || actions[event.key]?.());
    for (const canvas of this.root.querySelectorAll("canvas")) {
      canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
      canvas.addEventListener("dblclick", (event) => this.zoom(4, this.place(event)));
      canvas.addEventListener("pointermove", (event) => this.move(event));
      canvas.addEventListener("pointerleave", (event) => (this.tip.hidden ||= event.pointerType !== "touch"));
      canvas.addEventListener("pointerdown", (event) => {
        this.pointers.set(event.pointerId, this.place(event));
        this.hover(event);
      });
    }
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    }
    this.root.addEventListener("toggle", () => this.pan(0), { capture: true });
    window.addEventListener("resize", () => this.pan(0));
    window.matchMedia("print").addEventListener("change", () => this.pan(0));
  }
}

for (const root of document.querySelectorAll(".timeline")) new Timeline(root);
