// Users' names reach the page only through textContent, and never pass through Bokeh.
const content = JSON.parse(document.getElementById("map-content").textContent);
const { west, north, width, height, spacing, layers } = content;
const { Uint32NDArray } = Bokeh.require("core/util/ndarray");
const part = (name) => document.getElementById(`map-${name}`);
const SHADOW = 0.5;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(layer) {
  const packed = Uint8Array.from(atob(layer.codes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const cells = layer.shape[0] * layer.shape[1];
  const values = new Float64Array(cells);
  for (let cell = 0; cell < cells; cell++) {
    let code = 0;
    for (let at = planes.length - cells + cell; at >= 0; at -= cells) code = code * 256 + planes[at];
    values[cell] = code ? (code + layer.offset) / layer.scale : NaN;
  }
  return values;
}

function colourOf({ values, colours, exact }) {
  const stops = colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  if (exact) {
    const byCode = new Map(values.map((code, place) => [code, stops[place]]));
    return (value) => byCode.get(value);
  }
  return (value) => {
    if (Number.isNaN(value)) return undefined;
    let upper = 1;
    while (upper < values.length - 1 && value > values[upper]) upper++;
    const along = (value - values[upper - 1]) / (values[upper] - values[upper - 1]);
    const share = Math.min(1, Math.max(0, along));
    return stops[upper - 1].map((low, channel) => low + share * (stops[upper][channel] - low));
  };
}

// The columns of Bokeh's image glyph. `colour` gives red, green, blue and alpha, or nothing.
function image(layer, colour) {
  const [rows, columns] = layer.shape;
  const bytes = new Uint8ClampedArray(4 * rows * columns);
  const known = new Map();
  layer.values.forEach((value, cell) => {
    if (!known.has(value)) known.set(value, colour(value));
    const found = known.get(value);
    if (found) bytes.set(found, 4 * cell);
  });
  const size = layer.step * spacing;
  const pixels = new Uint32NDArray(bytes.buffer, [rows, columns]);
  return { image: [pixels], dw: [columns * size], dh: [rows * size] };
}

function addImage(plot, data) {
  const source = new Bokeh.ColumnDataSource({ data });
  const fields = { image: { field: "image" }, dw: { field: "dw" }, dh: { field: "dh" } };
  const place = { x: west, y: north, origin: "top_left", anchor: "top_left" };
  return plot.image_rgba({ source, ...fields, ...place });
}

function makePlot() {
  const frameWidth = Math.max(200, part("plot").clientWidth - 130);
  const frameHeight = Math.round(Math.min(600, Math.max(300, (frameWidth * height) / width)));
  const metresAPixel = Math.max(width / frameWidth, height / frameHeight);
  const around = (middle, pixels) => [-0.5, 0.5].map((half) => middle + half * pixels * metresAPixel);
  const zoom = new Bokeh.WheelZoomTool({ zoom_on_axis: false });
  const plot = Bokeh.Plotting.figure({
    frame_width: frameWidth,
    frame_height: frameHeight,
    x_range: around(west + width / 2, frameWidth),
    y_range: around(north - height / 2, frameHeight),
    x_axis_label: "Easting (m)",
    y_axis_label: "Northing (m)",
    tools: [new Bokeh.PanTool(), zoom, new Bokeh.ZoomInTool(), new Bokeh.ZoomOutTool(), new Bokeh.ResetTool()],
  });
  plot.toolbar.setv({ logo: null, active_scroll: zoom });
  for (const axis of [...plot.xaxes, ...plot.yaxes]) {
    axis.formatter = new Bokeh.BasicTickFormatter({ use_scientific: false });
    axis.axis_label_text_font_style = "normal";
  }
  for (const grid of [...plot.xgrids, ...plot.ygrids]) grid.visible = false;
  return plot;
}

function addPoints(plot, { name, columns, rows, marker, colour, visible }) {
  const x = columns.map((column) => west + (column + 0.5) * spacing);
  const y = rows.map((row) => north - (row + 0.5) * spacing);
  const size = (marker === "triangle" ? 1.5 : 1) * Math.min(6, Math.max(2, 130 / Math.sqrt(x.length)));
  const dots = plot.scatter({ x, y, marker, size, fill_color: colour, line_color: "#111", line_width: 0.6 });
  dots.visible = visible;
  const box = element("input", { type: "checkbox", checked: visible });
  box.onchange = () => (dots.visible = box.checked);
  const symbol = marker === "triangle" ? " △ " : " ● ";
  const key = element("span", { style: marker === "triangle" ? "" : `color: ${colour}` }, symbol);
  part("controls").append(element("label", {}, box, key, name));
}

function legend({ values, colours, labels, exact }) {
  const swatch = (background, className = "") => element("i", { className, style: `background: ${background}` });
  if (exact) return labels.map((label, place) => element("span", {}, swatch(colours[place]), label));
  const along = (value) => (100 * (value - values[0])) / (values.at(-1) - values[0]);
  const stops = colours.map((colour, place) => `${colour} ${along(values[place])}%`);
  return [element("span", {}, labels[0], swatch(`linear-gradient(to right, ${stops})`, "ramp"), labels.at(-1))];
}

function readOut(layer, x, y) {
  const size = layer.step * spacing;
  const [row, column] = [Math.floor((north - y) / size), Math.floor((x - west) / size)];
  const inside = row >= 0 && row < layer.shape[0] && column >= 0 && column < layer.shape[1];
  if (!inside) return "Outside the map";
  const describe = ({ name, values, palette, decimals }) => {
    const value = values[row * layer.shape[1] + column];
    if (Number.isNaN(value)) return `${name}: no data`;
    const number = value.toFixed(Math.max(0, decimals));
    return `${name}: ${palette.exact ? `${palette.labels[palette.values.indexOf(value)]} (${number})` : number}`;
  };
  // The first two layers, class and score, hold the same cells.
  const shown = layers.indexOf(layer) < 2 ? layers.slice(0, 2) : [layer];
  const centre = [west + column * size + spacing / 2, north - row * size - spacing / 2];
  const [easting, northing] = centre.map((metres) => metres.toFixed(spacing < 5 ? 2 : 0));
  return [...shown.map(describe), `Cell at ${easting} E, ${northing} N`].join(" · ");
}

const plot = makePlot();
const painted = addImage(plot, { image: [], dw: [], dh: [] });
let current = layers[0];

async function show(layer) {
  layer.values ??= await unpack(layer);
  if (layer !== layers[part("layer").value]) return;
  const colour = colourOf(layer.palette);
  painted.data_source.data = image(layer, (value) => colour(value)?.concat(255));
  current = layer;
  part("legend").replaceChildren(...legend(layer.palette));
  part("note").textContent =
    layer.step > 1
      ? `This layer is thinned to one cell in ${layer.step} each way. The readout gives that cell's own value and place. The GeoTIFF holds every cell.`
      : "Every cell of this layer is shown.";
  part("plot").dataset.layer = layer.name;
}

if (content.relief) {
  content.relief.values = await unpack(content.relief);
  addImage(plot, image(content.relief, (light) => [0, 0, 0, 255 * SHADOW * (1 - light)]));
}
for (const points of content.points) addPoints(plot, points);
for (const label of new Set(layers.map((layer) => layer.group))) {
  const options = layers.flatMap((layer, place) => (layer.group === label ? [new Option(layer.name, place)] : []));
  part("layer").append(element("optgroup", { label }, ...options));
}
layers[1].values = await unpack(layers[1]);
layers[0].values = await unpack(layers[0]);
part("layer").onchange = () => show(layers[part("layer").value]);
part("opacity").oninput = ({ target }) => (painted.glyph.global_alpha = { value: Number(target.value) });
for (const name of ["mousemove", "tap"]) {
  plot.on_event(name, ({ x, y }) => (part("readout").textContent = readOut(current, x, y)));
}
await Bokeh.Plotting.show(plot, part("plot"));
await show(layers[0]);
