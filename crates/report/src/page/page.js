const byId = id => document.getElementById(id);
const { summary, groups, listings, hasShaders } = JSON.parse(byId("data").textContent);
const findings = groups.flat();
const number = count => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes, so nothing from a shader is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(text, onclick) {
  return Object.assign(element("button", "link", text), { onclick });
}

// Only what is looked at is built, which keeps a page of many findings quick.
function paged(parent, items, size, build) {
  parent.append(...items.slice(0, size).map(build));
  if (items.length <= size) return;
  const more = element("p", "", button(`Show more (${number(items.length - size)} left)`, () => {
    more.remove();
    paged(parent, items.slice(size), size * 2, build);
  }));
  parent.append(more);
}

function folded(className, title, fill) {
  const details = element("details", className, element("summary", "", title));
  details.addEventListener("toggle", () => fill(details), { once: true });
  return details;
}

async function showListing(shader, wantedLine) {
  const packed = Uint8Array.from(atob(listings[shader]), letter => letter.charCodeAt(0));
  const text = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  const own = findings.filter(it => it.shader === shader);
  const notes = new Map();
  for (const { severity, message, marks } of own) {
    marks.forEach(([line, label], rank) => {
      const note = element("span", `toned ${severity}`, rank === 0 || !label ? `${severity}: ${message}` : label);
      notes.set(line, [...notes.get(line) ?? [], note]);
    });
  }
  const listing = byId("listing");
  let [plain, wanted] = ["", null];
  listing.replaceChildren();
  text.trimEnd().split("\n").forEach((code, index) => {
    const line = `${String(index + 1).padStart(6)}  ${code}\n`;
    if (!notes.has(index + 1)) return plain += line;
    const mark = element("mark", "", line, ...notes.get(index + 1));
    listing.append(plain, mark);
    plain = "";
    if (index + 1 === wantedLine || !wanted) wanted = mark;
  });
  listing.append(plain);
  byId("viewer-title").textContent = own[0].subject;
  byId("viewer").showModal();
  listing.scrollTo(0, 0);
  wanted?.scrollIntoView({ block: "center" });
}

function findingBody({ text, shader, marks }) {
  const lines = text.split("\n").map(line => /^ *\| \^/.test(line) ? element("span", "toned", `${line}\n`) : `${line}\n`);
  const parts = [element("pre", "", ...lines)];
  if (listings[shader]) parts.push(button("Show the disassembly", () => showListing(shader, marks[0]?.[0])));
  else if (shader && hasShaders) parts.push(element("p", "quiet", "The whole disassembly is not on this page; see its .spvasm file."));
  return parts;
}

function groupCard([lead, ...others]) {
  const shaders = new Set([lead, ...others].map(it => it.shader).filter(Boolean)).size;
  const extent = `${counted(others.length + 1, "finding")} in ${counted(shaders, "shader")}`;
  const smallest = shaders > 1 ? `; the smallest, of ${counted(lead.size ?? 0, "byte")}, is shown` : "";
  const card = element("article", `card ${lead.severity}`,
    element("p", "", element("span", "toned", lead.severity), " ", element("code", "", lead.id), element("span", "quiet", ` · ${extent}${smallest}`)),
    element("h3", "", lead.message),
    ...findingBody(lead));
  const member = it => folded("member", it.subject, body => body.append(element("p", "", it.message), ...findingBody(it)));
  if (others.length > 0) {
    card.append(folded("others", `${counted(others.length, "more finding")} of this kind`, list => paged(list, others, 100, member)));
  }
  return card;
}

const OWN_GPU = "the real device";
const FILTERS = { severity: it => it.severity, stage: it => it.stage ?? "none", target: it => it.target ?? OWN_GPU };

function showGroups() {
  const chosen = Object.entries(FILTERS).filter(([id]) => byId(id).selectedIndex > 0).map(([id, of]) => [of, byId(id).value]);
  const words = byId("words").value.trim().toLowerCase();
  const fits = it => chosen.every(([of, value]) => of(it) === value) && (!words || `${it.id} ${it.message} ${it.text}`.toLowerCase().includes(words));
  const shown = groups.map(group => group.filter(fits)).filter(group => group.length > 0);
  byId("count").textContent = `${counted(shown.length, "group")}, ${counted(shown.flat().length, "finding")}`;
  byId("groups").replaceChildren();
  paged(byId("groups"), shown, 25, groupCard);
}

function showFilters() {
  for (const [id, of] of Object.entries(FILTERS)) {
    byId(id).append(new Option("all"), ...[...new Set(findings.map(of))].sort().map(value => new Option(value, value)));
  }
  byId("filters").addEventListener("input", showGroups);
}

function showHead() {
  const { program, fate, ended, offenders, devices } = summary;
  const hasError = findings.some(it => it.severity === "error");
  const tone = ended === "died" || hasError ? "error" : summary.unchecked > 0 || summary.incomplete || !ended ? "warning" : "good";
  document.title = `${program.name}: spvguard report`;
  byId("started").textContent = `spvguard report · started ${program.started}`;
  byId("fate").append(`${program.name} `, element("span", ended === "died" ? "toned error" : "", fate), ": ",
    element("span", `toned ${tone}`, counted(offenders, "offender")));

  const alarm = (tone, ...parts) => byId("alarms").append(element("p", `card ${tone}`, ...parts));
  for (const { call, shaders } of summary.in_flight) {
    const named = shaders.flatMap((shader, rank) => {
      const subject = findings.find(it => it.shader === shader)?.subject ?? `shader ${shader}`;
      return [rank ? "; " : ", with ", listings[shader] ? button(subject, () => showListing(shader)) : subject];
    });
    alarm("error", "It ended inside ", element("code", "", call), ...named);
  }
  if (ended === "died" && summary.in_flight.length === 0) alarm("unchecked", "No shader was with the driver at that moment.");
  if (!ended) alarm("warning", "The run had not ended, so more may follow.");
  if (summary.incomplete) alarm("warning", "Not everything could be recorded or saved.");
  const notes = [...summary.notes, ...summary.details];
  if (notes.length > 0) paged(byId("alarms").appendChild(element("div", "card")), notes, 3, note => element("p", "", note));

  const facts = [
    ...devices.map(it => ["GPU", `${it.name}, Vulkan ${it.api_version}`]),
    ...summary.validator ? [["Validator", summary.validator.split(" (")[0]]] : [],
    ["Groups", number(groups.length)],
    ["Modules", number(summary.modules)],
    ["Unchecked", number(summary.unchecked)],
    ...summary.ignored > 0 ? [["Ignored", number(summary.ignored)]] : [],
    ...summary.targets.map(it => [`On ${it.name}`, counted(it.warnings, "warning")]),
  ];
  byId("facts").append(...facts.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
}

function showLimits() {
  const cards = charts(summary);
  const legend = "Each dot is an amount that a shader asks for. The shaded bar ends at the GPU's limit.";
  if (cards.length === 0) return;
  byId("limits").append(element("h2", "", "Against the limits"), element("p", "quiet", legend), ...cards);
  byId("filters").append(button("Go to the limits", () => byId("limits").scrollIntoView()));
}

showHead();
showFilters();
showGroups();
showLimits();
