// Draws on the picture. Points are fractions of it; strokes and labels keep their size on any screen.

import { byId, shape } from "./dom.js";

export const overlay = byId("overlay");

const ARROW_PX = 26;
// More would only hide the picture.
const MOST_TRAILS = 150;
const MOST_IN_FULL = 12;
const LETTER_PX = 7;

// Measured once for each change: a crowd has thousands of points.
let size = { width: 0, height: 0 };
new ResizeObserver(([entry]) => (size = entry.contentRect)).observe(overlay.parentElement);

export const toPixels = ([x, y]) => [x * size.width, y * size.height];

export const pointList = (points) => points.map(toPixels).join(" ");
export const pointsOf = (place) => place.polygon ?? place.image ?? [place.from, place.to];
export const centreOf = (points) => [0, 1].map((axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);

export const label = ([x, y], text) => shape("text", { x, y }, text);

/** An arrow away from the middle of a line, towards the side whose crossings it names. */
function arrow([x, y], [dx, dy], text) {
  const at = (along, across = 0) => [x + dx * along - dy * across, y + dy * along + dx * across];
  const head = `M${at(ARROW_PX - 7, 6)} L${at(ARROW_PX)} L${at(ARROW_PX - 7, -6)}`;
  const textReach = 10 + Math.abs(dx) * text.length * 3;
  return [shape("path", { class: "arrow", d: `M${at(6)} L${at(ARROW_PX)} ${head}` }), label(at(ARROW_PX + textReach), text)];
}

function lineParts(line, counts) {
  const [[x0, y0], [x1, y1]] = pointsOf(line).map(toPixels);
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  // For a line drawn downwards, right is the picture's right.
  const right = [(y1 - y0) / length, (x0 - x1) / length];
  const middle = [(x0 + x1) / 2, (y0 + y1) / 2];
  const side = (name) => (counts ? `${name} ${counts[name] ?? "–"}` : name);
  const points = pointList(pointsOf(line));
  return [
    shape("polyline", { class: "reach", points }),
    shape("polyline", { class: "shape", points }),
    ...arrow(middle, right, side("right")),
    ...arrow(middle, [-right[0], -right[1]], side("left")),
    label([x0, y0 < 28 ? y0 + 20 : y0 - 18], line.name),
  ];
}

/** Too many places for each to have a label and handles. */
export const isCrammed = ({ lines, zones, masks }) => lines.length + zones.length + masks.length > MOST_IN_FULL;

function areaParts(area, counts, mustFit) {
  const text = counts ? `${area.name}: ${counts.people ?? "–"}` : area.name;
  const across = area.polygon.map((point) => toPixels(point)[0]);
  const hidden = mustFit && Math.max(...across) - Math.min(...across) < text.length * LETTER_PX;
  return [shape("polygon", { class: "shape", points: pointList(area.polygon) }), label(toPixels(centreOf(area.polygon)), hidden ? "" : text)];
}

/** `counts` holds `lines` and `zones` by name, to show beside them. */
export function drawPlaces(drawing, { grid, counts, selected } = {}) {
  const groups = ["masks", "zones", "lines"].flatMap((kind) =>
    (drawing?.[kind] ?? []).map((place, index) => {
      const known = Object.hasOwn(counts?.[kind] ?? {}, place.name) ? counts[kind][place.name] : undefined;
      const parts = (kind === "lines" ? lineParts : areaParts)(place, known, isCrammed(drawing) && place !== selected);
      return shape("g", { class: kind, "data-kind": kind, "data-index": index }, ...parts);
    }),
  );
  const gridLines = (grid?.lines ?? []).map((ends) => shape("polyline", { class: "grid", points: pointList(ends) }));
  byId("places").replaceChildren(...gridLines, ...groups);
}

/** `trails` maps a track's id to the places of its feet. */
export function drawBoxes(frame, trails) {
  const results = frame?.results ?? [];
  const box = ([left, top, right, bottom], style) => {
    const [x, y] = toPixels([left / frame.width, top / frame.height]);
    const [width, height] = toPixels([(right - left) / frame.width, (bottom - top) / frame.height]);
    return shape("rect", { x, y, width, height, class: style });
  };
  const boxes = [
    ...results.map((result) => box(result.bbox, result.class === "person" ? "" : "other")),
    ...(frame?.fixtures ?? []).map((bbox) => box(bbox, "fixture")),
  ];
  const paths = results.length > MOST_TRAILS ? [] : results.filter(({ id }) => trails.has(id)).map(({ id }) => `M${pointList(trails.get(id))}`);
  byId("boxes").replaceChildren(...boxes, shape("path", { d: paths.join("") }));
}
