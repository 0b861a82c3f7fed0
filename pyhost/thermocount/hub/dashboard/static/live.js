// One camera's latest boxes, and its count since the page was opened. The hub holds no pictures.

import { get } from "./api.js";
import { COLOURS, plot } from "./shared/charts.js";
import { byId, shape } from "./shared/dom.js";
import { poll } from "./shared/poll.js";
import { countScales } from "./shared/window_charts.js";
import { changed, pathOf, route, state } from "./state.js";
import { line } from "./timeline.js";

const SPAN_S = 120;
const INTERVAL_MS = 500;
const MOST_BOXES = 1000;
let counts = [];

function showBoxes(frame) {
  if (frame) byId("boxes").setAttribute("viewBox", `0 0 ${frame.width || 1} ${frame.height || 1}`);
  const boxes = (frame?.results ?? []).slice(0, MOST_BOXES).map(({ bbox: [x, y, right, bottom], class: kind }) =>
    shape("rect", { x, y, width: right - x, height: bottom - y, class: kind === "person" ? "person" : "other" }),
  );
  byId("boxes").replaceChildren(...boxes);
}

function showCounts(count) {
  const nowS = performance.now() / 1000;
  // Nothing is asked while the page is out of sight.
  if (nowS - counts.at(-1)?.timeS > 5) counts.push({ timeS: nowS, count: null });
  counts = [...counts.filter(({ timeS }) => nowS - timeS < SPAN_S), { timeS: nowS, count }];
  const data = counts.map(({ timeS, count }) => ({ x: Math.round(10 * (timeS - nowS)) / 10, y: count }));
  const x = { type: "linear", min: -SPAN_S, max: 0, ticks: { stepSize: 30, maxRotation: 0, callback: (s) => (s ? `${-s} s ago` : "now") } };
  const datasets = [line("People", data, COLOURS[0], { fill: true, backgroundColor: `${COLOURS[0]}33`, pointRadius: 0 })];
  if (window.Chart) plot("live-chart", "line", { datasets }, { ...countScales(), x }, { legend: { display: false } });
}

poll(INTERVAL_MS, async () => {
  const { view, id } = route();
  if (changed("live camera", [view, id])) counts = [];
  const camera = view === "cameras" && state.cameras.find((candidate) => candidate.id === id);
  // A camera that only posts windows has no frames.
  byId("live").hidden = !camera || camera.source === "rest";
  if (byId("live").hidden) return;
  const counting = state.connected && camera.count != null;
  const frame = counting ? await get(`${pathOf(view, id)}/frame`).catch(() => null) : null;
  showBoxes(frame);
  showCounts(frame?.count ?? null);
});
