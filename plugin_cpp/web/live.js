import { get } from "./api.js";
import { byId, figure, fillTable } from "./dom.js";
import { levelBadge } from "./levels.js";
import { poll } from "./poll.js";
import { drawBoxes, drawPlaces, overlay } from "./stage.js";
import { isStarting, midnight, state, subscribe, update } from "./state.js";

const TRAIL_POINTS = 30;
const MOST_LISTED = 100;
const TWO_DAYS_S = 2 * 86400;

let trails = new Map();
let crossedToday = {};

function extendTrails(frame) {
  const tracked = frame.results.filter((result) => result.id);
  trails = new Map(
    tracked.map(({ id, bbox: [left, , right, bottom] }) => {
      const feet = [(left + right) / 2 / frame.width, bottom / frame.height];
      return [id, [...(trails.get(id) ?? []).slice(-TRAIL_POINTS), feet]];
    }),
  );
}

export async function fetchFrame() {
  const { frame, picture = null } = state.admin ? await get("admin/live") : { frame: await get("viewer/frame") };
  if (frame.timestamp === state.frame?.timestamp && picture === state.picture) return;
  extendTrails(frame);
  update({ frame, picture });
}

function whyNoPicture() {
  if (!state.frame) return "";
  if (state.frame.count === null) return isStarting() ? "Waiting for the first frame" : "No video";
  return state.admin ? "The picture is switched off" : "Only admins see the picture";
}

function showStage() {
  const { frame, picture } = state;
  if (frame?.width) document.body.style.setProperty("--aspect", frame.width / frame.height);
  byId("picture").hidden = !picture;
  if (picture) byId("picture").src = picture;
  byId("no-picture").textContent = picture ? "" : whyNoPicture();
  drawBoxes(frame, trails);
  // It stays once shown, so that the page does not jump.
  if (frame?.fixtures) byId("fixtures-note").hidden = false;
  if (state.tab === "live") drawPlaces(state.drawing, { counts: { lines: crossedToday, zones: frame?.zones } });
}

function showFigures() {
  const { frame, status, drawing } = state;
  const counting = typeof frame?.count === "number";
  byId("count").value = figure(frame?.count);
  byId("count-caption").textContent = counting && frame.count_from !== "boxes" ? "people, estimated" : "people now";
  byId("extime").value = figure(counting ? frame.extime * 1000 : null);
  byId("fps").value = figure(status?.fps, 1);
  const [lines, zones] = [drawing?.lines ?? [], drawing?.zones ?? []];
  byId("lines-card").hidden = !lines.length;
  byId("zones-card").hidden = !zones.length;
  fillTable("line-counts", lines.map(({ name }) => [name, figure(crossedToday[name]?.left), figure(crossedToday[name]?.right)]));
  const zoneCells = ({ people, per_m2, level } = {}) => [figure(people), figure(per_m2, 2), levelBadge(level ?? "unknown")];
  fillTable("zone-counts", zones.map(({ name }) => [name, ...zoneCells(frame?.zones?.[name])]));
  const results = (frame?.results ?? []).toSorted((a, b) => (a.id ?? Infinity) - (b.id ?? Infinity)).slice(0, MOST_LISTED);
  const found = frame?.results.length ?? 0;
  byId("detections-title").textContent = `Detections: ${found > MOST_LISTED ? `${MOST_LISTED} of ` : ""}${figure(counting ? found : null)}`;
  fillTable("detections", results.map((r) => [r.class, figure(r.id), figure(r.confidence, 2), r.bbox.map(Math.round).join(", ")]));
}

const refreshFrame = poll(250, async () => {
  if (state.status && ["live", "draw"].includes(state.tab)) await fetchFrame();
});

const refreshCrossings = poll(3000, async () => {
  if (state.tab !== "live" || !state.drawing?.lines?.length) return;
  const [today] = await get(`viewer/windows?from=${midnight().toISOString()}&every=${TWO_DAYS_S}&open=true`);
  crossedToday = today?.lines ?? {};
});

subscribe(["tab", "admin"], refreshFrame);
subscribe(["tab", "drawing"], refreshCrossings);
subscribe(["tab", "frame", "picture", "drawing"], showStage);
subscribe(["frame", "status", "drawing"], showFigures);
new ResizeObserver(showStage).observe(overlay.parentElement);
