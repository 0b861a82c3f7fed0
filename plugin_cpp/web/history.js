import { get, poll } from "./api.js";
import { COLOURS, paintHeat, plot, series } from "./charts.js";
import { byId } from "./dom.js";
import { fetchFrame } from "./live.js";
import { midnight, state, subscribe } from "./state.js";

const PERIODS = {
  today: { daysAgo: 0, stepS: 1800, format: { hour: "2-digit", minute: "2-digit" } },
  week: { daysAgo: 6, stepS: 3 * 3600, format: { weekday: "short", hour: "2-digit", minute: "2-digit" } },
};

/** A slot for each step of the period, which stays empty where there is no window. */
function inSlots(windows, from, stepMs) {
  const slots = Array.from({ length: Math.ceil((midnight(-1) - from) / stepMs) }, () => null);
  for (const window of windows) slots[Math.floor((new Date(window.from) - from) / stepMs)] = window;
  return slots;
}

function showCharts(slots, labels) {
  const values = (read) => slots.map((window) => (window && read(window)) ?? null);
  const scales = () => ({
    x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 20 } },
    y: { beginAtZero: true, ticks: { precision: 0 } },
  });
  const people = [
    series("Mean", values((window) => window.people?.mean), COLOURS[0], { order: 2 }),
    series("Peak", values((window) => window.people?.max), COLOURS[1], { type: "line", borderWidth: 2, pointRadius: 2 }),
  ];
  plot("people-chart", "bar", { labels, datasets: people }, scales());

  const names = [...new Set(slots.flatMap((window) => Object.keys(window?.lines ?? {})))];
  const crossings = names
    .flatMap((name) => ["left", "right"].map((side) => [name, side]))
    .map(([name, side], index) =>
      series(`${name} ${side}`, values((window) => window.lines[name]?.[side]), COLOURS[index % COLOURS.length]),
    );
  byId("crossings-card").hidden = !names.length;
  plot("crossings-chart", "bar", { labels, datasets: crossings }, scales());
}

const refresh = poll(60_000, async () => {
  if (state.tab !== "history") return;
  const { daysAgo, stepS, format } = PERIODS[byId("period").value];
  const from = midnight(daysAgo);
  const range = `from=${from.toISOString()}&to=${midnight(-1).toISOString()}`;
  byId("csv").href = `api/viewer/windows?${range}&format=csv`;
  const slots = inSlots(await get(`viewer/windows?${range}&every=${stepS}&open=true`), from, stepS * 1000);
  showCharts(slots, slots.map((_, index) => new Date(+from + index * stepS * 1000).toLocaleString([], format)));
  paintHeat(byId("heat"), (await get(`viewer/heatmap?${range}&open=true`)).heatmap);
  await fetchFrame();
  byId("heat-picture").hidden = !state.picture;
  if (state.picture) byId("heat-picture").src = state.picture;
});

byId("period").onchange = refresh;
subscribe(["tab", "admin"], refresh);
