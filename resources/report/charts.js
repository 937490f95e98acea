// Draws each <figure data-chart> (see report/html/chart.hpp) as SVG, again whenever its width
// changes. Users' text only ever goes in through textContent.

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const node = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag)
                     : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function addPath(group, corners) {
  add(group, "path", { d: `M${corners.join("L")}` });
}

function addBox(group, left, right, top, bottom) {
  const [width, height] = [Math.max(right - left, 0), Math.max(bottom - top, 0)];
  add(group, "rect", { x: left, y: top, width, height });
}

function addDots(group, marks, x, y, r) {
  for (const mark of marks) add(group, "circle", { cx: x.at(mark.x), cy: y.at(mark.y), r });
}

const shapes = {
  dots: addDots,
  line: (group, marks, x, y) => addPath(group, marks.map((mark) => [x.at(mark.x), y.at(mark.y)])),
  guide: (...all) => shapes.line(...all),
  curve(group, marks, x, y) {
    shapes.line(group, marks, x, y);
    addDots(group, marks, x, y, 3.2);
  },
  band(group, marks, x, y) {
    const edge = (key) => marks.map((mark) => [x.at(mark.x), y.at(mark[key])]);
    addPath(group, [...edge("low"), ...edge("high").reverse()]);
  },
  bars(group, marks, x, y) {
    for (const bar of marks) addBox(group, x.at(bar.low) + 1, x.at(bar.high) - 1, y.at(bar.y), y.at(0));
  },
  rows: (group, [mark], x, y) => addBox(group, x.start, x.end, y.at(mark.high), y.at(mark.low)),
  columns: (group, [mark], x, y) => addBox(group, x.at(mark.low), x.at(mark.high), y.end, y.start),
  target(group, [mark], x, y) {
    if ("low" in mark) addPath(group, [mark.low, mark.high].map((end) => [x.at(mark.x), y.at(end)]));
    addDots(group, [mark], x, y, 7);
  },
  span(group, [mark], x, y) {
    addPath(group, [mark.low, mark.high].map((end) => [x.at(end), y.at(mark.y)]));
    addDots(group, [mark], x, y, 7);
  },
};

// The values that must fit on the axis "x" or "y".
function valuesOn(axis, layers) {
  return layers.flatMap(({ shape, marks }) => {
    const boundsAxis = ["bars", "columns", "span"].includes(shape) ? "x" : "y";
    const isZone = shape === "rows" || shape === "columns";
    return marks.flatMap((mark) => [
      ...(isZone ? [] : [mark[axis]]),
      ...(axis === boundsAxis ? [mark.low, mark.high] : []),
    ]);
  });
}

function drawAxes(svg, chart, x, y) {
  for (const [value, text] of y.ticks) {
    const level = y.at(value);
    add(svg, "line", { class: "grid", x1: x.start, x2: x.end, y1: level, y2: level });
    add(svg, "text", { x: x.start - 9, y: level + 4, "text-anchor": "end" }, text);
  }
  for (const [value, text] of x.ticks) {
    const place = x.at(value);
    add(svg, "line", { class: "grid", x1: place, x2: place, y1: y.start, y2: y.start + 5 });
    add(svg, "text", { x: place, y: y.start + 20, "text-anchor": "middle" }, text);
  }
  if (chart.x.unit === "none") {
    add(svg, "rect", { class: "frame", width: "100%", height: "100%" });
  } else {
    add(svg, "line", { class: "grid", x1: x.start, x2: x.end, y1: y.start, y2: y.start });
  }
  add(svg, "text", { x: 0, y: 12 }, chart.y.label);
  const centre = { x: (x.start + x.end) / 2, y: y.start + 40, "text-anchor": "middle" };
  fitText(add(svg, "text", centre, chart.x.label), x.end - x.start);
}

// Takes letters from the middle only if it must, since names often differ in their last part.
function fitText(text, width) {
  const letters = [...text.textContent];
  for (let kept = Math.min(letters.length - 2, 200); kept > 6 && text.getComputedTextLength() > width; kept -= 2) {
    text.textContent = [...letters.slice(0, kept / 2), "…", ...letters.slice(-kept / 2)].join("");
  }
}

// Above their marks, or else in the nearest place that the chart's edge and other labels leave.
function drawLabels(svg, layers, x, y) {
  const height = 22;
  const placed = [];
  for (const { shape, tone, marks: [mark] } of layers) {
    if (!mark.label || shape === "rows") continue;
    const label = add(svg, "svg", { class: `label ${tone}`, height });
    add(label, "rect", { width: "100%", height, rx: height / 2 });
    const text = add(label, "text", { x: "50%", y: 15, "text-anchor": "middle" }, mark.label);
    fitText(text, x.end - x.start - 18);
    const width = Math.max(text.getComputedTextLength() + 18, height);
    const left = Math.max(Math.min(x.at(mark.x) - width / 2, x.end - width), x.start);
    const ends = shape === "target" ? [mark.high ?? mark.y, mark.low ?? mark.y] : [mark.y, mark.y];
    const above = Math.min(y.at(ends[0]) - 5, y.at(mark.y) - 10) - height;
    const below = Math.max(y.at(ends[1]) + 5, y.at(mark.y) + 10);
    const beside = [x.at(mark.x) + 10, x.at(mark.x) - 10 - width].map((at) => [at, y.at(mark.y) - height / 2]);
    const places = [[left, above], [left, below], ...beside, [left, above - height], [left, below + height]]
      .map(([across, down]) => ({ x: across, y: down, width }));
    const overlap = (one, other) =>
      one.x < other.x + other.width && other.x < one.x + one.width && Math.abs(one.y - other.y) < height;
    const isFree = (at) =>
      at.y >= 0 && at.x >= x.start && at.x + width <= x.end + 1 && !placed.some((other) => overlap(at, other));
    const place = places.find(isFree) ?? places[1];
    for (const [name, value] of Object.entries(place)) label.setAttribute(name, value);
    placed.push(place);
  }
}

function followPointer(svg, tip, layers, x, y) {
  const marks = layers.flatMap((layer) => layer.marks).filter((mark) => mark.tip);
  svg.onpointerdown = svg.onpointermove = (event) => {
    const box = svg.getBoundingClientRect();
    const distance = (mark) =>
      Math.hypot(box.left + x.at(mark.x) - event.clientX, box.top + y.at(mark.y) - event.clientY);
    const nearest = marks.reduce((a, b) => (distance(b) < distance(a) ? b : a), marks[0]);
    tip.hidden = !nearest || distance(nearest) > 40;
    if (tip.hidden) return;
    tip.textContent = nearest.tip;
    const left = Math.min(x.at(nearest.x) - tip.offsetWidth / 2, box.width - tip.offsetWidth);
    const offset = box.top - tip.parentNode.getBoundingClientRect().top;
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${offset + y.at(nearest.y) - tip.offsetHeight - 10}px`;
  };
  // A finger leaves as soon as it lifts, which is when the tip is read.
  svg.onpointerleave = (event) => { if (event.pointerType !== "touch") tip.hidden = true; };
}

function drawChart(svg, tip, chart, width) {
  const hasRows = chart.layers.some((layer) => layer.shape === "span"); // They cannot be squeezed.
  const height = hasRows ? chart.height : Math.min(chart.height, Math.max(width * 0.85, 200));
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const [bareX, bareY] = [chart.x.unit === "none", chart.y.unit === "none"];
  const y = makeScale(chart.y, valuesOn("y", chart.layers), height - (bareX ? 10 : 44), bareY ? 10 : 32, 48);
  const x = makeScale(chart.x, valuesOn("x", chart.layers), bareY ? 14 : 46, width - 14, 72);
  drawAxes(svg, chart, x, y);
  const dots = chart.layers.flatMap((layer) => (layer.shape === "dots" ? layer.marks : []));
  const radius = Math.min(Math.max(2.2 * Math.sqrt(width / (dots.length + 1)), 2.2), 4);
  for (const { shape, tone, marks } of chart.layers) {
    const isRow = shape === "dots" && chart.x.unit === "count"; // Evenly spaced, so they touch.
    const size = isRow ? Math.min(Math.max(width / dots.length / 2.4, 2), 4) : radius;
    const group = add(svg, "g", { class: `${shape} ${tone}` });
    if (shape === "curve") svg.querySelector("g.curve").before(group); // The first stays on top.
    shapes[shape](group, marks, x, y, size);
  }
  drawLabels(svg, chart.layers, x, y);
  followPointer(svg, tip, chart.layers, x, y);
}

for (const figure of document.querySelectorAll("figure[data-chart]")) {
  const chart = JSON.parse(figure.dataset.chart);
  const svg = add(figure, "svg", { role: "img", "aria-label": chart.title });
  const legend = add(figure, "ul", { class: "legend" });
  for (const { shape, tone, name } of chart.layers) {
    if (name) add(add(legend, "li", { class: `${shape} ${tone}` }), "span", {}, name);
  }
  const tip = add(figure, "div", { class: "tip", hidden: "" });
  let drawnWidth = 0;
  const redraw = () => {
    if (figure.clientWidth !== drawnWidth) drawChart(svg, tip, chart, (drawnWidth = figure.clientWidth));
  };
  redraw();
  addEventListener("resize", redraw);
}
