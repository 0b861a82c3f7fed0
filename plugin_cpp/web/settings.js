// Each field's name is its key in the site file.

import { call, get } from "./api.js";
import { attempt, byId, showResult } from "./dom.js";
import { state, subscribe } from "./state.js";

const form = byId("settings-form");
const fields = [...form.querySelectorAll("[name]")];

let edited = false;

async function load() {
  const [site, secrets] = [await get("admin/settings"), await get("admin/secrets")];
  for (const field of fields) {
    const value = field.name.split(".").reduce((owner, key) => owner?.[key], site);
    if (field.type === "checkbox") field.checked = value;
    else field.value = value ?? "";
    if (field.dataset.secret) field.placeholder = secrets[field.dataset.secret] ? "Saved; type to replace" : "";
  }
  byId("forget-password").hidden = !secrets.has_password;
  edited = false;
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  // In a merge patch, null brings back the default, and keeps a secret.
  if (field.value === "") return null;
  if (field.type === "number" || "number" in field.dataset) return Number(field.value);
  return field.type === "password" ? field.value : field.value.trim();
}

function patch() {
  const site = { mqtt: {} };
  for (const field of fields) {
    const [first, second] = field.name.split(".");
    (second ? site[first] : site)[second ?? first] = valueOf(field);
  }
  return site;
}

const store = (method, body, success) =>
  attempt("settings-result", async () => {
    await call(method, "admin/settings", body);
    await load();
    return success;
  });

form.oninput = () => {
  edited = true;
  showResult("settings-result", "Not saved yet.");
};
form.onsubmit = (event) => {
  event.preventDefault();
  store("PATCH", patch(), "Saved.");
};
byId("import").onchange = async ({ target }) => {
  const [file] = target.files;
  if (file) await store("PUT", file, `Imported ${file.name}.`);
  target.value = "";
};
byId("forget-password").onclick = ({ target }) =>
  attempt("broker-result", async () => {
    await call("PATCH", "admin/settings", { mqtt: { password: "" } });
    target.hidden = true;
    form.elements["mqtt.password"].placeholder = "";
    return "The password is forgotten.";
  });
byId("test-broker").onclick = async ({ target }) => {
  target.disabled = true;
  showResult("broker-result", "Testing…");
  await attempt("broker-result", async () => {
    const { ok, message } = await call("POST", "admin/broker-test", { mqtt: patch().mqtt });
    if (!ok) throw new Error(message);
    return message;
  });
  target.disabled = false;
};
subscribe(["tab"], async () => {
  if (state.tab !== "settings" || edited) return;
  // Saving a form that never loaded would reset every setting.
  form.inert = true;
  await attempt("settings-result", async () => {
    await load();
    form.inert = false;
    return "";
  });
});
