// A replay's calls against GPUs, and what changed since earlier runs.

const leftOutNote = (shown, total, file) => total > shown ? element("p", "quiet", `${file} has ${number(total - shown)} more.`) : "";

// On a narrow screen the rows are stacked, and each cell shows its column's name.
function cell(label, className, content) {
  const node = element("td", className, content);
  node.dataset.label = label;
  return node;
}

function outcomeCell({ gpu, outcome, reason, said, frames }) {
  const tone = { compiled: "good", skipped: "unchecked" }[outcome] ?? "error";
  const word = element("span", `toned ${tone}`, outcome);
  const places = frames.map(({ library, offset, symbol }) => `at ${library}+0x${offset.toString(16)} ${symbol ?? ""}`);
  const fill = details => details.append(element("p", "", reason), element("pre", "", [...said, ...places].join("\n")));
  return cell(gpu, "", reason ? folded("", word, fill) : word);
}

function showReplay({ rows, total }) {
  if (rows.length === 0) return;
  const names = ["Call", "spvguard", ...rows[0].results.map(it => it.gpu)];
  const body = element("tbody", "");
  paged(body, rows, 20, ({ call, shaders, verdict, results }) => element("tr", "",
    element("td", "", shaderLink(shaders[0]?.shader, call)),
    cell("spvguard", verdict === "invalid" ? "toned error" : "", verdict),
    ...results.map(outcomeCell)));
  const table = element("table", "", element("thead", "", element("tr", "", ...names.map(it => element("th", "", it)))), body);
  byId("replay").append(element("h2", "", `Replay of ${counted(total, "call")}`),
    element("p", "quiet", "An invalid shader is its generator's bug, and a valid one that crashes is the driver's."),
    names.includes("local") ? element("p", "quiet", "local is the GPU of the machine on which the replay ran.") : "",
    element("div", "card wide", table, leftOutNote(rows.length, total, "replay.jsonl")));
}

// It leads to a new shader of that kind, where the page has one.
function linkToKind(id, target, shader) {
  const ofKind = findings.filter(it => it.id === id && it.target === target);
  const finding = ofKind.find(it => it.shader === shader) ?? ofKind[0];
  return finding ? button("Show its findings", () => openCard(finding)) : "";
}

function showDiff({ rows, total, notes, totals }) {
  const card = element("div", "card", element("h3", "", totals), ...notes.map(it => element("p", "quiet", it)));
  paged(card, rows, 20, ({ change, severity, id, message, extent, target, shader }) => element("div", "member",
    element("p", "", element("span", `toned ${{ new: severity, fixed: "good" }[change] ?? "unchecked"}`, change), ` ${severity} `, element("code", "", id), ` ${message}`),
    element("p", "quiet", extent, " ", change === "fixed" ? "" : linkToKind(id, target, shader))));
  byId("diff").append(element("h2", "", "Changes"), card, leftOutNote(rows.length, total, "The output of spvguard diff"));
}
