import { get } from "./api.js";
import { paintHeat } from "./charts.js";
import { byId, element } from "./dom.js";
import { alertCells } from "./levels.js";
import { fetchFrame } from "./live.js";
import { poll } from "./poll.js";
import { midnight, state, subscribe } from "./state.js";
import { inSlots, plotCrossings, plotPeople } from "./window_charts.js";

const DAY_S = 86400;
const DATE = { month: "short", day: "numeric" };
const PERIODS = {
  today: { daysAgo: 0, stepS: 1800, format: { hour: "2-digit", minute: "2-digit" } },
  week: { daysAgo: 6, stepS: 3 * 3600, format: { weekday: "short", hour: "2-digit", minute: "2-digit" } },
  month: { daysAgo: 29, stepS: DAY_S, format: DATE },
  year: { daysAgo: 363, stepS: 7 * DAY_S, format: DATE },
};

const MOST_ALERTS = 200;

let shownRange;

const period = () => PERIODS[byId("period").value];
const range = () => `from=${midnight(period().daysAgo).toISOString()}&to=${midnight(-1).toISOString()}`;

const refreshAlerts = poll(60_000, async () => {
  if (state.tab !== "history") return;
  const alerts = await get(`viewer/alerts?${range()}&order=newest&limit=${MOST_ALERTS}`);
  const rows = alerts.map((alert) => {
    const [time, place, level, crowd] = alertCells(alert);
    return element("li", {}, element("span", {}, place), level, element("p", { class: "note" }, crowd ? `${time}: ${crowd}` : time));
  });
  byId("alert-log").replaceChildren(...rows);
  byId("alert-note").textContent = { 0: "None in this period.", [MOST_ALERTS]: `The newest ${MOST_ALERTS}.` }[alerts.length] ?? "";
});

const refresh = poll(60_000, async () => {
  if (state.tab !== "history") return;
  const { daysAgo, stepS, format } = period();
  // Months of windows take the camera seconds to read, and hardly change in a minute.
  if (format === DATE && range() === shownRange) return;
  const from = midnight(daysAgo);
  const asked = range();
  byId("csv").href = `api/viewer/windows?${asked}&format=csv`;
  const slots = inSlots(await get(`viewer/windows?${asked}&every=${stepS}&open=true`), from, midnight(-1), stepS * 1000);
  // Summer time moves midnight by an hour, but not the date at noon.
  const first = +from + (format === DATE ? (DAY_S / 2) * 1000 : 0);
  const labels = slots.map((_, index) => new Date(first + index * stepS * 1000).toLocaleString([], format));
  plotPeople("people-chart", slots, labels);
  byId("crossings-card").hidden = !plotCrossings("crossings-chart", slots, labels);
  paintHeat(byId("heat"), (await get(`viewer/heatmap?${asked}&open=true`)).heatmap);
  shownRange = asked;
  await fetchFrame();
  byId("heat-picture").hidden = !state.picture;
  if (state.picture) byId("heat-picture").src = state.picture;
});

for (const task of [refresh, refreshAlerts]) byId("period").addEventListener("change", task);
subscribe(["tab", "lastAlert"], refreshAlerts);
subscribe(["tab", "admin"], refresh);
