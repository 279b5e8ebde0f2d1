// The server's web page. Text from users, files and models is set as textContent, never as HTML.
const FLAGGED_SHOWN = 200;

const [source, target, key, text, picker, fileName, results] =
  ["source", "target", "key", "text", "file", "file-name", "results"].map((id) => document.getElementById(id));
const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const inWords = (flag) => flag.replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

let languages, models, settings;
let file = null;
let typing;
let running = new AbortController();

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is nmt serve still running?");
  });
  const answer = await response.json().catch(() => ({ error: `The server answered with status ${response.status}.` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function offer(select, codes) {
  const chosen = select.value;
  select.replaceChildren(...codes.map((code) => new Option(languages.get(code).name, code)));
  if (codes.includes(chosen)) select.value = chosen;
}

function languagesChanged() {
  offer(target, languages.get(source.value).targets);
  text.lang = source.value;
  text.dir = languages.get(source.value).rightToLeft ? "rtl" : "auto";
  const serving = models.filter(({ directions }) =>
    directions.some(([from, into]) => from === source.value && into === target.value));
  results.replaceChildren(...serving.map(({ name }) => {
    const card = copyOf("result");
    card.querySelector("h2").textContent = card.dataset.model = name;
    card.querySelector(".translation").lang = target.value;
    card.querySelector(".translation").dir = languages.get(target.value).rightToLeft ? "rtl" : "ltr";
    return card;
  }));
  translate();
}

// Aborting the earlier requests keeps a late answer off the page, and frees the server.
function translate() {
  clearTimeout(typing);
  running.abort();
  running = new AbortController();
  fileName.textContent = file?.name ?? "";
  for (const card of results.children) translateIn(card, running.signal);
}

async function translateIn(card, signal) {
  if (!file && !text.value.trim()) return show(card, {});
  const fields = { source: source.value, target: target.value, model: card.dataset.model, api_key: key.value };
  const body = file ? new FormData() : new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  body.append(file ? "file" : "q", file ?? text.value);
  card.ariaBusy = "true";
  const answer = await call(file ? "translate_file" : "translate", { method: "POST", body, signal })
    .catch((error) => ({ error: error.message }));
  if (!signal.aborted) show(card, answer);
}

function show(card, { translatedText = "", translatedFileUrl, segments, confidence, flags = [], flagged = [], error = "" }) {
  const part = (selector) => card.querySelector(selector);
  card.ariaBusy = "false";
  part(".translation").textContent = translatedText;
  part(".error").textContent = error;
  part(".confidence").hidden = confidence == null;
  part("meter").value = confidence ?? 0;
  part(".confidence span").textContent = `${Math.round(100 * confidence)}%`;
  part(".flags").replaceChildren(...flags.map((flag) =>
    Object.assign(document.createElement("li"), { textContent: inWords(flag) })));
  part(".download").hidden = !translatedFileUrl;
  if (translatedFileUrl) {
    // A relative address also works behind a proxy that adds a path.
    part(".download a").href = `download_file/${translatedFileUrl.split("/").pop()}`;
    part(".download span").textContent = `${counted(segments, "segment")} translated`;
  }
  part("details").hidden = !flagged.length;
  part("summary").textContent = `${counted(flagged.length, "segment")} to review`
    + (flagged.length > FLAGGED_SHOWN ? `, the first ${FLAGGED_SHOWN} shown` : "");
  part("ol").replaceChildren(...flagged.slice(0, FLAGGED_SHOWN).map((segment) => {
    const item = copyOf("flagged");
    item.querySelector("small").textContent = `${segment.place}: ${segment.flags.map(inWords).join(", ")}`;
    item.querySelector("p").textContent = segment.source;
    return item;
  }));
}

function take(chosen) {
  if (!chosen) return;
  file = chosen;
  picker.value = "";  // so that choosing the same file again is a change
  translate();
}

function listen() {
  source.onchange = target.onchange = languagesChanged;
  key.onchange = translate;
  picker.onchange = () => take(picker.files[0]);
  text.oninput = () => {
    file = null;
    clearTimeout(typing);
    typing = setTimeout(translate, settings.frontendTimeout);
  };
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") take(event.dataTransfer.files[0]);
    });
  }
}

try {
  [languages, models, settings] = await Promise.all(["languages", "models", "frontend/settings"].map((path) => call(path)));
  languages = new Map(languages.map((language) => [language.code, language]));
  document.getElementById("key-field").hidden = !settings.keyRequired;
  picker.accept = settings.supportedFilesFormat.join();
  offer(source, [...languages.keys()].filter((code) => languages.get(code).targets.length));
  listen();
  languagesChanged();
} catch (error) {
  document.getElementById("problem").textContent = error.message;
}
