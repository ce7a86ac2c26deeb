// Every view works without this script. It only saves reloads, so that the focus and the place on the page are kept.
const alertBox = document.querySelector("#alert");
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

async function ask(address, options) {
  try {
    const response = await fetch(address, options);
    const text = await response.text();
    if (!response.ok && response.type !== "opaqueredirect") {
      throw new Error(parsed(text).querySelector("#error")?.textContent ?? text);
    }
    alertBox.hidden = true;
    return text;
  } catch (error) {
    alertBox.textContent = error instanceof TypeError ? "The server does not answer. Is it still running?" : error.message;
    alertBox.hidden = false;
    return null;
  }
}

let latest = 0;
async function refresh() {
  const outcome = document.querySelector("#outcome");
  const own = ++latest;
  outcome.ariaBusy = "true";
  const html = await ask(location.href);
  if (own !== latest || html === null) return;
  outcome.replaceChildren(...parsed(html).querySelector("#outcome").childNodes);
  outcome.ariaBusy = "false";
  watch();
}

async function watch() {
  const form = document.querySelector("[data-job]");
  while (form?.isConnected) {
    const text = await ask(form.dataset.job);
    if (text === null || !form.isConnected) return;
    const { doing, share, finished } = JSON.parse(text);
    if (finished) return refresh();
    form.querySelector("span").textContent = doing;
    form.querySelector("progress").value = share;
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}
watch();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".decision")) return;
  event.preventDefault();
  const pressed = event.submitter;
  const isMade = pressed.value !== "undecided";
  const body = new URLSearchParams(new FormData(form, pressed));
  if ((await ask(form.action, { method: "POST", body, redirect: "manual" })) === null) return;
  for (const button of form.querySelectorAll("button")) {
    const isOn = isMade && button === pressed;
    button.ariaPressed = String(isOn);
    button.value = isOn ? "undecided" : button.className;
  }
});

const edit = document.querySelector("#edit");
edit?.addEventListener("change", (event) => {
  if (event.target.type !== "checkbox") return;
  const fields = [...new FormData(edit)].filter(([name, value]) => value && !["relation", "place", "other"].includes(name));
  history.pushState(null, "", `?${new URLSearchParams(fields)}`);
  refresh();
});
if (edit) addEventListener("popstate", () => location.reload());
