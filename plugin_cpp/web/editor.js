// Drawing and dragging on the picture, by mouse or touch.

import { byId, shape } from "./dom.js";
import { changed, draft, redraw, select } from "./draft.js";
import { centreOf, drawPlaces, isCrammed, label, overlay, pointsOf, toPixels } from "./stage.js";
import { state, subscribe } from "./state.js";

const REACH_PX = 20;
const SLIP_PX = 4;
const HINTS = {
  lines: "Drag across the path that people take, or tap its two ends. People count where their feet cross.",
  zones: "Tap the zone's corners on the ground, then its first corner again.",
  masks: "Tap the corners of the area to ignore, then its first corner again.",
  ground: "Tap places on the ground that you have measured, then give their positions in metres.",
  none: "Drag a corner or a whole shape to move it. A faint dot adds a corner.",
};

let drag = null;

const rounded = (value) => Math.round(value * 1e4) / 1e4;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const apartPx = (a, b) => Math.hypot(...toPixels([a[0] - b[0], a[1] - b[1]]));

function pointAt(event) {
  const { left, top, width, height } = overlay.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map((value) => rounded(clamp(value, 0, 1)));
}

function freeName(kind) {
  const taken = draft.site[kind].map((place) => place.name);
  for (let number = 1; ; ++number) {
    const name = `${kind.slice(0, -1)} ${number}`;
    if (!taken.includes(name)) return name;
  }
}

/** Ends the tool. A place with too few points is dropped. */
export function finishTool() {
  const { tool, unfinished } = draft;
  Object.assign(draft, { tool: null, unfinished: null });
  if (!unfinished) return redraw();
  const whole = tool === "lines" ? apartPx(unfinished.from, unfinished.to) > SLIP_PX : unfinished.polygon.length > 2;
  if (whole) return changed();
  draft.site[tool].pop();
  select(null);
  redraw();
}

/** Adds a point with the current tool, and returns it to be dragged. */
function place(point) {
  const { tool, site } = draft;
  if (tool === "ground") {
    site.ground.image.push(point);
    site.ground.metres.push([null, null]);
    return [point];
  }
  if (!draft.unfinished) {
    draft.unfinished = { name: freeName(tool), ...(tool === "lines" ? { from: [...point] } : { polygon: [] }) };
    site[tool].push(draft.unfinished);
    select(draft.unfinished);
  }
  const { polygon } = draft.unfinished;
  if (!polygon) draft.unfinished.to = point;
  else if (polygon.length > 2 && apartPx(point, polygon[0]) < REACH_PX) finishTool();
  else polygon.push(point);
  return [point];
}

/** Selects what is under the pointer, and returns the points that move with it. */
function grab(target) {
  const { kind, index, corner, after } = target.closest("[data-kind]")?.dataset ?? {};
  const found = kind && (kind === "ground" ? draft.site.ground : draft.site[kind][index]);
  select(found ?? null);
  if (!found) return [];
  const points = pointsOf(found);
  if (after) {
    draft.corner = Number(after) + 1;
    points.splice(draft.corner, 0, centreOf([points[after], points[draft.corner % points.length]]).map(rounded));
    draft.dirty = true;
  } else if (corner) {
    draft.corner = Number(corner);
  }
  return draft.corner === null ? points : [points[draft.corner]];
}

function press(event) {
  if (state.tab !== "draw" || !event.isPrimary || event.button) return;
  const start = pointAt(event);
  const points = draft.tool ? place([...start]) : grab(event.target);
  drag = { start, points, origins: structuredClone(points), moved: false };
  overlay.setPointerCapture(event.pointerId);
  redraw();
}

function move(event) {
  if (!drag || !event.isPrimary) return;
  const now = pointAt(event);
  drag.moved ||= drag.points.length > 0 && apartPx(now, drag.start) > SLIP_PX;
  if (!drag.moved) return;
  draft.dirty = true;
  for (const axis of [0, 1]) {
    // The whole shape stops at the picture's edge, so that it keeps its form.
    const before = drag.origins.map((origin) => origin[axis]);
    const shift = clamp(now[axis] - drag.start[axis], -Math.min(...before), 1 - Math.max(...before));
    drag.points.forEach((point, index) => (point[axis] = rounded(before[index] + shift)));
  }
  redraw({ panel: false });
}

function release(event) {
  if (!drag || !event.isPrimary) return;
  const { tool, unfinished } = draft;
  if (tool === "lines" && apartPx(unfinished.from, unfinished.to) > REACH_PX) finishTool();
  else if (tool === "ground" || (!tool && draft.dirty)) changed();
  drag = null;
}

function handle(point, attributes, radius, ...more) {
  const [cx, cy] = toPixels(point);
  const dots = [shape("circle", { class: "reach", cx, cy, r: radius * 2.5 }), shape("circle", { cx, cy, r: radius })];
  return shape("g", attributes, ...dots, ...more);
}

function handlesOf(kind, place, index) {
  const points = pointsOf(place);
  const owner = { "data-kind": kind, "data-index": index };
  const chosen = place === draft.selected;
  if (!chosen && kind !== "ground" && isCrammed(draft.site)) return [];
  const middles = (chosen && place.polygon && !draft.tool ? points : []).map((point, after) =>
    handle(centreOf([point, points[(after + 1) % points.length]]), { ...owner, class: `${kind} middle`, "data-after": after }, 6),
  );
  const corners = points.map((point, corner) => {
    const [x, y] = toPixels(point);
    const marks = `${kind} ${chosen && corner === draft.corner ? "chosen" : ""}`;
    const number = kind === "ground" ? [label([x, y - 18], String(corner + 1))] : [];
    return handle(point, { ...owner, class: marks, "data-corner": corner }, 8, ...number);
  });
  return [...middles, ...corners];
}

function show() {
  const editing = state.tab === "draw";
  overlay.classList.toggle("editing", editing);
  overlay.classList.toggle("placing", editing && draft.tool !== null);
  byId("handles").replaceChildren();
  if (!editing) return;
  const { site, grid, selected } = draft;
  drawPlaces(site, { grid, selected });
  byId("handles").append(
    ...["masks", "zones", "lines"].flatMap((kind) => site[kind].flatMap((place, index) => handlesOf(kind, place, index))),
    ...(site.ground?.image ? handlesOf("ground", site.ground, 0) : []),
  );
  byId("hint").textContent = HINTS[draft.tool ?? "none"];
}

overlay.addEventListener("pointerdown", press);
overlay.addEventListener("pointermove", move);
overlay.addEventListener("pointerup", release);
overlay.addEventListener("pointercancel", release);
addEventListener("keydown", (event) => event.key === "Escape" && !drag && finishTool());
subscribe(["tab", "draftShape"], show);
new ResizeObserver(show).observe(overlay.parentElement);
