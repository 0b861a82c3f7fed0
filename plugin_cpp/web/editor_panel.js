// The list of places and the ground's fields, beside the picture.

import { byId, element, showResult } from "./dom.js";
import { changed, discard, draft, redraw, save, select } from "./draft.js";
import { finishTool } from "./editor.js";
import { subscribe } from "./state.js";

const POSE_FIELDS = { height_m: "Height, metres", tilt_deg: "Tilt below level, degrees", fov_deg: "Field of view across, degrees" };
const NEW_GROUND = {
  none: () => null,
  pose: () => ({ height_m: 6, tilt_deg: 30, fov_deg: 55 }),
  points: () => ({ image: [], metres: [] }),
};

function editButton(text, edit) {
  const click = () => {
    edit();
    finishTool();
    changed();
  };
  return element("button", { click }, text);
}

/** An input that edits `owner[key]` as the user types. */
function field(owner, key, attributes) {
  const input = ({ target }) => {
    owner[key] = target.type === "number" ? (target.value === "" ? null : target.valueAsNumber) : target.value;
    changed({ panel: false });
  };
  return element("input", { ...attributes, value: owner[key] ?? "", input });
}

const numberField = (owner, key, attributes) => field(owner, key, { type: "number", step: "any", ...attributes });

function placeRow(kind, place, index) {
  const chosen = place === draft.selected;
  const focus = () => {
    select(place);
    redraw({ panel: false });
  };
  const row = element("li", { class: `${kind} ${chosen ? "selected" : ""}` });
  row.append(field(place, "name", { "aria-label": `Name of ${kind.slice(0, -1)} ${index + 1}`, focus }));
  if (place === draft.unfinished) return row;
  if (kind === "lines") row.append(editButton("Swap sides", () => ([place.from, place.to] = [place.to, place.from])));
  if (chosen && draft.corner !== null && place.polygon?.length > 3) {
    const removeCorner = () => {
      place.polygon.splice(draft.corner, 1);
      select(place);
    };
    row.append(editButton("Remove corner", removeCorner));
  }
  row.append(editButton("Delete", () => draft.site[kind].splice(index, 1)));
  return row;
}

function groundFields(ground) {
  if (!ground) return [];
  if (!ground.image) {
    return Object.entries(POSE_FIELDS).map(([key, text]) => element("label", {}, text, numberField(ground, key)));
  }
  const rows = ground.metres.map((metres, index) => {
    const axes = ["x", "y"].map((name, axis) =>
      numberField(metres, axis, { placeholder: `${name}, m`, "aria-label": `Point ${index + 1} ${name}, metres` }),
    );
    const remove = editButton("Delete", () => [ground.image, ground.metres].forEach((list) => list.splice(index, 1)));
    return element("div", { class: "ground-point" }, String(index + 1), ...axes, remove);
  });
  return [...rows, element("button", { "aria-pressed": draft.tool === "ground", click: () => toggleTool("ground") }, "Add points")];
}

function toggleTool(tool) {
  const wanted = draft.tool !== tool;
  finishTool();
  draft.tool = wanted ? tool : null;
  redraw();
  if (wanted) byId("stage").scrollIntoView({ block: "nearest" });
}

function showLists() {
  const { site, tool } = draft;
  for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  byId("finish").hidden = !tool;
  byId("place-list").replaceChildren(
    ...["lines", "zones", "masks"].flatMap((kind) => site[kind].map((place, index) => placeRow(kind, place, index))),
  );
  byId("ground-kind").value = site.ground?.image ? "points" : site.ground ? "pose" : "none";
  byId("ground-fields").replaceChildren(...groundFields(site.ground));
}

function showState() {
  byId("save-drawing").disabled = byId("discard-drawing").disabled = !draft.dirty && !draft.unfinished;
  byId("grid-step").textContent = draft.grid?.lines.length ? `The grid's lines are ${draft.grid.step_m} m apart.` : "";
}

for (const button of document.querySelectorAll("[data-tool]")) button.onclick = () => toggleTool(button.dataset.tool);
byId("finish").onclick = finishTool;
byId("save-drawing").onclick = () => {
  finishTool();
  save();
};
byId("discard-drawing").onclick = () => {
  discard();
  showResult("drawing-result", "");
};
byId("ground-kind").onchange = ({ target: { value } }) => {
  finishTool();
  draft.site.ground = NEW_GROUND[value]();
  if (value === "points") toggleTool("ground");
  changed();
};
subscribe(["draftList"], showLists);
subscribe(["draftShape"], showState);
