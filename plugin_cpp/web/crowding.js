// The warning level in the header and its banner, the places' table, and the map on the picture.

import { get } from "./api.js";
import { byId, element, fillTable } from "./dom.js";
import { LEVELS, crowdText, levelBadge, placeName } from "./levels.js";
import { poll } from "./poll.js";
import { state, subscribe, update } from "./state.js";

const MOST_IN_BANNER = 3;

const rank = ({ level }) => LEVELS.indexOf(level);
// Lost video has its own message, and leaves no figures.
const isUnjudged = ({ level, people }) => level === "unknown" && people !== null;
const warns = (place) => rank(place) > 0 || place.next_level_s !== null || isUnjudged(place);
const warningText = (place) => (isUnjudged(place) ? "A crowd here cannot be judged. Look at it." : crowdText(place));

let shownBanner;

function showLevels() {
  const { level, places } = state.levels ?? { level: "unknown", places: [] };
  byId("level").dataset.level = level;
  byId("level").textContent = `Crowding: ${level}`;
  const whole = places.filter(({ scope }) => scope !== "zone");
  fillTable("place-levels", whole.map((place) => [placeName(place), crowdText(place), levelBadge(place.level)]));

  const warning = places.filter(warns).toSorted((a, b) => rank(b) - rank(a));
  const lines = warning.slice(0, MOST_IN_BANNER).map((place) => [`${placeName(place)}: ${place.level}. `, warningText(place)]);
  if (warning.length > MOST_IN_BANNER) lines.push([`And ${warning.length - MOST_IN_BANNER} more.`, ""]);
  byId("warning").hidden = !warning.length;
  byId("warning").dataset.level = warning.every(isUnjudged) ? "unknown" : LEVELS[Math.max(1, ...warning.map(rank))];
  byId("warning").replaceChildren(...lines.map(([head, text]) => element("p", {}, element("b", {}, head), text)));
  // A screen reader hears of a new level, and not of each new figure.
  const heads = lines.map(([head]) => head).join("");
  if (heads !== shownBanner) byId("spoken-warning").textContent = shownBanner = heads;
}

/** A pixel for each cell, in its level's colour, and the stronger the more people stand in it. */
function showMap() {
  const { map, tab } = state;
  const canvas = byId("crowd-map");
  canvas.hidden = byId("legend").hidden = !map || tab !== "live" || !byId("show-map").checked;
  if (canvas.hidden) return;
  [canvas.width, canvas.height] = [map.columns, map.rows];
  canvas.style.width = `${100 * map.columns * map.cell[0]}%`;
  canvas.style.height = `${100 * map.rows * map.cell[1]}%`;
  const style = getComputedStyle(canvas);
  const colours = Object.fromEntries([...LEVELS, "unknown"].map((level) => [level[0], style.getPropertyValue(`--${level}`)]));
  const context = canvas.getContext("2d");
  map.people.forEach((people, cell) => {
    const initial = map.levels[cell];
    const ground = initial === "n" ? 0 : 0.25;
    context.globalAlpha = ground + 0.5 * Math.min(1, Math.sqrt(people));
    context.fillStyle = colours[initial];
    context.fillRect(cell % map.columns, Math.floor(cell / map.columns), 1, 1);
  });
}

const refresh = poll(1000, async () => {
  const withMap = state.tab === "live" && byId("show-map").checked;
  try {
    update(withMap ? await get("viewer/crowd") : { levels: await get("viewer/level"), map: null });
  } catch {
    // An old level must not stay on show.
    update({ levels: null, map: null });
  }
});

byId("legend").replaceChildren(...[...LEVELS, "unknown"].map(levelBadge));
byId("show-map").onchange = refresh;
subscribe(["levels"], showLevels);
subscribe(["status"], () => (byId("no-density").hidden = state.status?.has_density !== false));
subscribe(["map", "tab"], showMap);
subscribe(["tab"], refresh);
