// The head of one camera's or place's page: how it is now.

import { request } from "./api.js";
import { attempt, byId, element, figure, fillTable } from "./shared/dom.js";
import { levelBadge } from "./shared/levels.js";
import { nameOf, pathOf, route, state } from "./state.js";
import { byConcern, present, whole } from "./tiles.js";

export function showSubject() {
  const { view, id } = route();
  const subject = state[view].find((candidate) => candidate.id === id);
  const gone = { count: "–", level: "unknown", health: { text: "It is not on the hub's list." } };
  const { count, level, health } = subject ? present(view, subject) : gone;
  byId("subject-name").textContent = nameOf(subject ?? { id });
  byId("subject-health").textContent = health.text;
  byId("subject-health").classList.toggle("bad", Boolean(health.bad));
  byId("subject-now").replaceChildren(element("b", {}, count), levelBadge(level));
  const zones = Object.entries((state.connected && subject?.zones) || {}).map(([name, zone]) => ({ ...zone, id: name }));
  byId("zones-table").hidden = !zones.length;
  fillTable("zones", byConcern(zones).map((zone) => [nameOf(zone), whole(zone.people), figure(zone.per_m2, 2), levelBadge(zone.level)]));
  const appearedByItself = ["mqtt", "rest"].includes(subject?.source);
  byId("retire").hidden = !(state.hub.may_write && appearedByItself && ["silent", "offline"].includes(subject.state));
}

byId("retire").onclick = () =>
  attempt("retire-result", async () => {
    await request("DELETE", pathOf("cameras", route().id));
    location.assign("#overview");
    return "";
  });
