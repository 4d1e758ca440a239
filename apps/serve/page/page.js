// Asks the program what there is to show. Its texts are only ever set as text.

const PAUSE_MS = 100;
const byId = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const address = (path, more = {}) => `${path}?${new URLSearchParams(token ? { token, ...more } : more)}`;
const main = document.querySelector("main");
const panels = [];

function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Selected text stays selected while it does not change.
function fill(parent, children) {
  if (parent.textContent !== children.map((child) => child.textContent).join("")) parent.replaceChildren(...children);
}

function figureText(name, value) {
  if (Array.isArray(value)) return value.map((each) => figureText(name, each)).join(", ");
  if (typeof value !== "number") return String(value ?? "none");
  if (!name.endsWith("_m")) return numberText(value);
  const [size, unit] = [[1, "m"], [1e-3, "mm"], [1e-6, "µm"]].find(([least]) => Math.abs(value) >= least) ?? [1e-9, "nm"];
  return `${numberText(Number((value / size).toFixed(4)), size === 1 ? 7 : 4)} ${unit}`;
}

function showState(state) {
  Object.assign(byId("state"), { textContent: state, className: state });
}

function showStatus(status) {
  document.title = `beamcl ${status.plugin}: ${status.state}`;
  byId("plugin").textContent = status.plugin;
  byId("input").textContent = status.input;
  showState(status.state);
  const isFinished = status.state === "finished";
  byId("progress").value = isFinished ? 1 : status.done / Math.max(status.total, 1);
  byId("count").textContent = status.state === "running" ? `${status.done} of ${status.total}` : "";
  fill(byId("figures"), Object.entries(status.figures).flatMap(([name, value]) => [
    made("dt", {}, name.replace(/_m$/, "").replaceAll("_", " ")),
    made("dd", {}, figureText(name, value)),
  ]));
  byId("warnings").hidden = status.warnings.length === 0;
  fill(byId("warnings").lastElementChild, status.warnings.toReversed().map((text) => made("li", {}, text)));
  byId("error").hidden = !status.error;
  byId("error").lastElementChild.textContent = status.error ?? "";
}

function showPanels(abouts, values) {
  if (abouts.length === 0) return;
  byId("empty").hidden = true;
  main.className = `panels-${abouts.length}`;
  let first = 0;
  abouts.forEach((about, i) => {
    panels[i] ??= new Panel(main, about);
    panels[i].show(about, values.subarray(first, (first += about.rows * about.columns)));
  });
}

async function showPicture() {
  const picture = await (await fetch(address("picture.png"))).blob();
  byId("empty").hidden = true;
  main.append(made("img", { src: URL.createObjectURL(picture), alt: "The result" }));
}

function showControls(controls) {
  const groups = new Map();
  const inputs = controls.map(({ element, key, value, isSwitch }) => {
    if (!groups.has(element)) groups.set(element, made("fieldset", {}, made("legend", {}, element)));
    const input = made("input", isSwitch ? { type: "checkbox", checked: value !== 0 } : { type: "number", step: key === "count" ? 1 : "any", value });
    groups.get(element).append(made("label", {}, key === "in" ? "in the beam" : key, input));
    return input;
  });
  const form = byId("controls");
  form.replaceChildren(...groups.values());
  form.onsubmit = (event) => event.preventDefault();
  // One after another, so that the last change is the one that holds.
  let sending = Promise.resolve();
  form.oninput = () => {
    const values = inputs.map((input) => (input.type === "checkbox" ? +input.checked : input.valueAsNumber));
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
    if (values.every(Number.isFinite)) sending = sending.then(() => fetch(address("beamline"), request)).catch(() => showState("disconnected"));
  };
  byId("download").href = address("beamline.toml");
  byId("beamline").hidden = false;
}

async function follow() {
  for (let known = 0, hasEnded = false; ; await new Promise((resume) => setTimeout(resume, PAUSE_MS))) {
    let bytes;
    try {
      const response = await fetch(address("view", { known }));
      if (!response.ok) throw new Error(response.statusText);
      bytes = await response.arrayBuffer();
    } catch {
      // What was shown stays, and a later run on this port is not mixed with it.
      if (hasEnded) return;
      showState("disconnected");
      continue;
    }
    const length = new Uint32Array(bytes, 0, 1)[0];
    const status = JSON.parse(new TextDecoder().decode(bytes.slice(4, 4 + length)));
    if (status.has_picture && !main.querySelector("img")) await showPicture();
    if (status.panels) showPanels(status.panels, new Float32Array(bytes, 4 + length));
    if (status.controls && byId("beamline").hidden) showControls(status.controls);
    showStatus(status);
    known = status.version;
    hasEnded = ["finished", "stopped", "failed"].includes(status.state);
  }
}

follow();
