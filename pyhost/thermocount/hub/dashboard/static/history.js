// The charts of one camera or place.

import { get, request } from "./api.js";
import { showFootfall } from "./footfall.js";
import { COLOURS, paintHeat } from "./shared/charts.js";
import { attempt, byId, element } from "./shared/dom.js";
import { valuesOf } from "./shared/window_charts.js";
import { pathOf, route } from "./state.js";
import { line, missing, plotTimeline, slotsOf, timesOf } from "./timeline.js";
import { showUsual } from "./usual.js";

const NEEDS_GROUND = "Not measured. It needs a ground plane in the site file.";
const BEHAVIOUR = [
  { field: "speed_mps", title: "Walking speed", unit: "m/s", colour: COLOURS[2], lack: NEEDS_GROUND, y: { ticks: {} } },
  { field: "dwell_s", title: "Time spent in view", unit: "s", colour: COLOURS[4], lack: "No visit was measured." },
  { field: "distancing_pct", title: "Keeping their distance", unit: "%", colour: COLOURS[1], lack: NEEDS_GROUND, y: { max: 100 } },
];

byId("behaviour").append(
  ...BEHAVIOUR.map(({ field, title, unit }) =>
    element(
      "div",
      { class: "card" },
      element("h2", {}, `${title}, ${unit}`),
      element("div", { class: "chart" }, element("canvas", { id: `${field}-chart`, role: "img", "aria-label": title })),
      element("p", { id: `${field}-note`, class: "note" }),
    ),
  ),
);

function showPeople(slots, period) {
  const datasets = [
    line("Mean", valuesOf(slots, (window) => window.people?.mean), COLOURS[0], { fill: true, backgroundColor: `${COLOURS[0]}33` }),
    line("Peak", valuesOf(slots, (window) => window.people?.max), COLOURS[1], { borderWidth: 1 }),
    missing(slots, period),
  ];
  plotTimeline("trend-chart", timesOf(period), datasets, { single: period.single });
}

function showBehaviour(slots, period) {
  const anyone = slots.some((window) => window?.people?.max);
  for (const { field, unit, colour, lack, y } of BEHAVIOUR) {
    const values = valuesOf(slots, (window) => window[field]);
    const options = { single: period.single, legend: false, y };
    plotTimeline(`${field}-chart`, timesOf(period), [line(unit, values, colour, { borderWidth: 1.5 })], options);
    byId(`${field}-note`).textContent = anyone && values.every((value) => value == null) ? lack : "";
  }
}

function showHeat(rows) {
  paintHeat(byId("heat"), rows ?? [[0]]);
  byId("heat-note").textContent = rows ? "As the camera sees it. Brighter is more time spent." : "There is no heat map for this period.";
}

async function download(path, range, name) {
  const reply = await request("GET", `${path}/windows`, { ...range, format: "csv", limit: 50_000 });
  // Without the mark, Excel garbles accented names.
  const href = URL.createObjectURL(new Blob(["\ufeff", await reply.blob()], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  if (reply.headers.has("Link")) throw new Error("The file holds only the first 50,000 windows. Choose a single day.");
  return "";
}

export async function loadHistory(period) {
  const { view, id } = route();
  const path = pathOf(view, id);
  const [windows, coarse, usual, heat] = await Promise.all([
    get(`${path}/windows`, { ...period.range, every: period.every }),
    get(`${path}/windows`, { ...period.range, every: period.single ? "hour" : "day" }),
    get(`${path}/usual`),
    view === "cameras" ? get(`${path}/heatmap`, period.range) : null,
  ]);
  return () => {
    const slots = slotsOf(windows, period);
    byId("heat-card").hidden = !heat;
    showPeople(slots, period);
    showFootfall(coarse, period);
    showUsual(usual);
    showBehaviour(slots, period);
    showHeat(heat?.heatmap);
    byId("csv").onclick = () => attempt("history-result", () => download(path, period.range, `${id}-${period.days[0]}.csv`));
  };
}
