// Runs once in each panel. Gradio supplies `element`, `trigger`, `upload` and `watch`.
// An element with `data-event` sends that event to page.py, with its other `data-` attributes.

const stageTop = () => element.querySelector(".stage")?.offsetTop || null;
let stageTopAtClick = null;

element.addEventListener("click", (click) => {
  const source = click.target.closest("[data-event]");
  if (!source) return;
  stageTopAtClick = source.closest(".viewer") && stageTop();
  const data = { ...source.dataset, label: element.querySelector("[name=label]")?.value };
  if (source instanceof SVGSVGElement) {
    // A picture's view box is in the photograph's pixels.
    const { x, y } = new DOMPoint(click.clientX, click.clientY).matrixTransform(source.getScreenCTM().inverse());
    Object.assign(data, { x: x - 0.5, y: y - 0.5, change: element.querySelector("[name=tool]:checked").value });
  }
  trigger(source.dataset.event, data);
});

async function send(files, slot = 0) {
  const chosen = [...files].slice(0, Number(element.querySelector("[data-takes]").dataset.takes) || undefined);
  const sent = [];
  for (const file of chosen) {
    element.dataset.uploading = chosen.length > 1 ? `Uploading ${sent.length + 1} of ${chosen.length}` : "Uploading";
    // A random name keeps the patient's off the server's disk, and makes the path impossible to guess.
    const name = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const { path } = await upload(new File([file], name)).catch(() => ({ path: null }));
    sent.push({ name: file.name, path });
  }
  delete element.dataset.uploading;
  if (sent.length) trigger("upload", { files: sent, slot });
}

const slotOf = (event) => event.target.closest("[data-slot]")?.dataset.slot;

element.addEventListener("change", (change) => {
  if (change.target.type !== "file") return;
  send(change.target.files, slotOf(change));
  change.target.value = "";
});

for (const type of ["dragover", "dragleave", "drop"]) {
  element.addEventListener(type, (drag) => {
    if (!element.querySelector("[data-takes]")) return;
    drag.preventDefault();
    element.toggleAttribute("data-dragging", type === "dragover");
    if (type === "drop") send(drag.dataTransfer.files, slotOf(drag));
  });
}

const moveSplit = () => element.style.setProperty("--split", `${element.querySelector("[name=split]")?.value}%`);
element.addEventListener("input", moveSplit);
element.addEventListener("submit", (submit) => submit.preventDefault());

let shown = {};
watch("value", () => {
  const form = element.querySelector("form");
  if (!form) return;
  // Gradio patches the HTML in place, which would carry one patient's label over to the next photograph.
  if (form.dataset.case !== shown.case) {
    form.reset();
    stageTopAtClick = null;
  }
  if (form.dataset.window !== shown.window) form.querySelector("[name=tool]")?.click();
  shown = { ...form.dataset };
  // Longer reasons would push the disc from under the pointer between two clicks.
  if (stageTopAtClick !== null && stageTop() !== null) window.scrollBy(0, stageTop() - stageTopAtClick);
  stageTopAtClick &&= stageTop();
  moveSplit();
});
