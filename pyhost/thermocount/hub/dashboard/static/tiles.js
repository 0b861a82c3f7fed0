// The present: every place and camera with its count, level and health.

import { moment } from "./calendar.js";
import { byId, element, figure } from "./shared/dom.js";
import { levelBadge } from "./shared/levels.js";
import { byName, cameraName, link, nameOf, state } from "./state.js";

const CONCERN = ["normal", "unknown", "elevated", "high", "critical"];
const TILES_AT_FIRST = 24;
const STATES = { stale: "No usable video", offline: "Offline", silent: "Silent" };
let mostTiles = TILES_AT_FIRST;

export const whole = (number) => (number == null ? "–" : Math.round(number).toLocaleString());

function cameraHealth(camera) {
  if (camera.state === "online") {
    const faults = [...camera.warnings.map((code) => code.replaceAll("_", " ")), camera.problem].filter(Boolean);
    const fps = camera.fps == null ? "" : `, ${figure(camera.fps, 1)} fps`;
    return faults.length ? { text: `Check: ${faults.join(", ")}`, bad: true } : { text: `Counting${fps}` };
  }
  const heard = camera.state !== "stale" && camera.heard ? `, last heard ${moment(camera.heard)}` : "";
  const cause = camera.problem ?? camera.warnings.join(", ").replaceAll("_", " ");
  return { text: `${STATES[camera.state]}${heard}${cause && ". "}${cause}`, bad: true };
}

function placeHealth({ missing, cameras, per_m2 }) {
  if (missing.length) return { text: `Missing: ${missing.map(cameraName).join(", ")}`, bad: true };
  const density = per_m2 == null ? "" : `${figure(per_m2, 1)} per m², `;
  return { text: `${density}${cameras.length} camera${cameras.length === 1 ? "" : "s"}` };
}

/** What to show of a camera or a place. Without the hub, its last figures would only mislead. */
export function present(kind, subject) {
  if (!state.connected) return { count: "–", level: "unknown", health: { text: "No connection to the hub" } };
  if (kind === "cameras") return { count: whole(subject.count), level: subject.level, health: cameraHealth(subject) };
  const count = subject.people == null && subject.at_least ? `≥ ${whole(subject.at_least)}` : whole(subject.people);
  return { count, level: subject.level, health: placeHealth(subject) };
}

const alarmOf = (kind, { id }) => state.alarms.find((alarm) => alarm[kind === "cameras" ? "camera" : "place"] === id);

function showTiles(kind, subjects) {
  const list = byId(kind);
  const old = new Map([...list.children].map((tile) => [tile.dataset.id, tile]));
  const tiles = subjects.map((subject) => {
    const { count, level, health } = present(kind, subject);
    const href = link({ view: kind, id: subject.id });
    const tile = old.get(subject.id) ?? element("a", { class: "card tile", href, "data-id": subject.id });
    tile.dataset.level = level;
    tile.title = nameOf(subject);
    tile.classList.toggle("alarmed", Boolean(alarmOf(kind, subject)));
    tile.replaceChildren(
      element("h3", {}, nameOf(subject)),
      element("div", { class: "now" }, element("b", {}, count), levelBadge(level)),
      element("p", { class: health.bad ? "note bad" : "note" }, health.text),
    );
    return tile;
  });
  if (tiles.length !== old.size || tiles.some((tile, index) => tile !== list.children[index])) list.replaceChildren(...tiles);
}

export const byConcern = (subjects) => subjects.toSorted((a, b) => CONCERN.indexOf(b.level) - CONCERN.indexOf(a.level) || byName(a, b));

function showSummary() {
  const counting = state.connected ? state.cameras.filter((camera) => camera.count != null) : [];
  const partial = counting.length < state.cameras.length ? "≥ " : "";
  const people = counting.reduce((sum, camera) => sum + camera.count, 0);
  byId("people-now").value = counting.length ? partial + whole(people) : "–";
  byId("counting").value = `${state.connected ? counting.length : "–"} of ${state.cameras.length}`;
  const concern = Math.max(...[...state.cameras, ...state.places].map(({ level }) => CONCERN.indexOf(level)));
  byId("worst-level").replaceChildren(levelBadge((state.connected && CONCERN[concern]) || "unknown"));
}

export function showPresent() {
  showSummary();
  byId("places-part").hidden = !state.places.length;
  showTiles("places", byConcern(state.places));
  const sought = byId("search").value.trim().toLowerCase();
  const found = state.cameras.filter(({ id, name }) => `${name} ${id}`.toLowerCase().includes(sought));
  showTiles("cameras", byConcern(found).slice(0, mostTiles));
  byId("search").hidden = state.cameras.length <= 12;
  byId("more-cameras").hidden = found.length <= mostTiles;
  byId("more-cameras").textContent = `Show all ${found.length}`;
  const none = state.cameras.length ? "No camera has that name." : "No camera has been heard yet.";
  byId("no-cameras").textContent = found.length ? "" : none;
}

byId("search").oninput = showPresent;
byId("more-cameras").onclick = () => {
  mostTiles = Infinity;
  showPresent();
};
