// Saving a figure: as the SVG that it is, or as a vector PDF of the same size.

// Helvetica's widths from the space to the tilde, in thousandths of its size. Every PDF reader has this font.
const HELVETICA = [
  278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556, 556,
  556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
  667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556,
  556, 222, 222, 500, 222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];
const ELLIPSIS = 0x85;
const ROUND = 0.4477; // From a corner to the control points of the curve that rounds it, in radii.

const decimals = (...values) => values.map((value) => +value.toFixed(3)).join(" ");
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const colour = (css) => decimals(...css.match(/[\d.]+/g).slice(0, 3).map((part) => part / 255));

function asPdf(svg) {
  const { width, height } = svg.viewBox.baseVal;
  const toFigure = svg.getScreenCTM().inverse();
  const opacities = new Map();
  const steps = [`1 0 0 -1 0 ${height} cm 1 j`];
  for (const shape of svg.querySelectorAll(":is(path, rect, circle, use, text):not(defs *)")) {
    const style = getComputedStyle(shape);
    const { a, b, c, d, e, f } = toFigure.multiply(shape.getScreenCTM());
    const opacity = `/ca ${decimals(style.opacity * style.fillOpacity)} /CA ${decimals(style.opacity * style.strokeOpacity)}`;
    if (!opacities.has(opacity)) opacities.set(opacity, `/G${opacities.size}`);
    const drawn = shape.tagName === "text" ? pdfText(shape, style) : pdfShape(shape, style);
    steps.push(`q ${opacities.get(opacity)} gs ${decimals(a, b, c, d, e, f)} cm ${drawn} Q`);
  }
  const content = steps.join("\n");
  const states = [...opacities].map(([opacity, name]) => `${name} << ${opacity} >>`).join(" ");
  return pdfFile([
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 ${width} ${height}] /Contents 4 0 R` +
      ` /Resources << /Font << /Plain 5 0 R /Bold 6 0 R >> /ExtGState << ${states} >> >> >>`,
    `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
    ...["Helvetica", "Helvetica-Bold"].map((font) => `<< /Type /Font /Subtype /Type1 /BaseFont /${font} /Encoding /WinAnsiEncoding >>`),
  ]);
}

function pdfFile(objects) {
  let file = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, at) => {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  });
  return `${file}${index}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
}

function pdfShape(shape, style) {
  const [filled, stroked] = [style.fill !== "none", style.stroke !== "none"];
  const dashes = decimals(...(style.strokeDasharray.match(/[\d.]+/g) ?? []).map(Number));
  const fill = filled ? `${colour(style.fill)} rg` : "";
  const stroke = stroked ? `${colour(style.stroke)} RG ${parseFloat(style.strokeWidth)} w [${dashes}] 0 d` : "";
  const path = outline(shape);
  return path && `${fill} ${stroke} ${path} ${filled ? (stroked ? "B" : "f") : stroked ? "S" : "n"}`;
}

function outline(shape) {
  if (shape.tagName === "use") {
    const marker = shape.ownerSVGElement.querySelector(shape.href.baseVal);
    return `1 0 0 1 ${decimals(shape.x.baseVal.value, shape.y.baseVal.value)} cm ${outline(marker)}`;
  }
  if (shape.tagName === "path") {
    // matplotlib writes only these commands for our charts.
    const operators = { M: "m", L: "l", C: "c", z: "h" };
    const commands = [...(shape.getAttribute("d") ?? "").matchAll(/([MLCz])([^MLCz]*)/g)];
    return commands.map(([, command, points]) => `${points.trim()} ${operators[command]}`).join(" ");
  }
  const { x, y, width, height } = shape.getBBox();
  const radius = (shape.r ?? shape.rx).baseVal.value;
  if (!radius) return `${decimals(x, y, width, height)} re`;
  const corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];
  const sides = [[0, -1], [1, 0], [0, 1], [-1, 0], [0, -1]];
  const curves = corners.map(([left, top], at) => {
    const along = (side, length) => decimals(left + sides[side][0] * length, top + sides[side][1] * length);
    const points = [along(at, -radius * ROUND), along(at + 1, radius * ROUND), along(at + 1, radius)];
    return `${along(at, -radius)} ${at ? "l" : "m"} ${points.join(" ")} c`;
  });
  return `${curves.join(" ")} h`;
}

function pdfText(shape, style) {
  const text = (shape.firstChild?.nodeValue ?? "").replaceAll("−", "-");
  const size = parseFloat(style.fontSize);
  const [x, y] = ["x", "y"].map((name) => Number(shape.getAttribute(name)));
  const start = (width) => x - width * { start: 0, middle: 0.5, end: 1 }[style.textAnchor];
  const fill = `${colour(style.fill)} rg`;
  if (/[^ -~\xa0-\xff…]/.test(text)) return `${fill} ${pictureOf(text, style, size, start, y)}`;
  const codes = [...text].map((letter) => (letter === "…" ? ELLIPSIS : letter.charCodeAt(0)));
  const width = codes.reduce((sum, code) => sum + (HELVETICA[code - 32] ?? (code === ELLIPSIS ? 1000 : 556)), 0);
  const font = style.fontWeight > 500 ? "Bold" : "Plain";
  return `${fill} BT /${font} ${size} Tf 1 0 0 -1 ${decimals(start((width * size) / 1000), y)} Tm <${hex(codes)}> Tj ET`;
}

// Text in a script that Helvetica lacks goes in as a stencil, at 864 dots to the inch.
function pictureOf(text, style, size, start, baseline) {
  const zoom = 12;
  const context = document.createElement("canvas").getContext("2d");
  const font = (context.font = `${size * zoom}px ${style.fontFamily}`);
  const [width, height] = [8 * Math.ceil(context.measureText(text).width / 8 + 0.1), Math.ceil(1.4 * size * zoom)];
  Object.assign(context.canvas, { width, height });
  context.font = font;
  context.fillText(text, 0, size * zoom);
  const pixels = context.getImageData(0, 0, width, height).data;
  const bits = new Uint8Array((width * height) / 8);
  for (let at = 0; at < width * height; at++) bits[at >> 3] |= (pixels[4 * at + 3] < 128) << (7 - (at & 7));
  const place = decimals(width / zoom, 0, 0, -height / zoom, start(width / zoom), baseline - size + height / zoom);
  return `${place} cm BI /IM true /W ${width} /H ${height} /F /AHx ID ${hex(bits)}> EI`;
}

for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  const title = svg.getAttribute("aria-label");
  figure.querySelector("[data-save=svg]").onclick = () =>
    download(title, "svg", "image/svg+xml", new XMLSerializer().serializeToString(svg));
  figure.querySelector("[data-save=pdf]").onclick = () => download(title, "pdf", "application/pdf", asPdf(svg));
}
