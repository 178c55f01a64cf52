// The first screen: how the program ended, and on what.

const groupSize = group => group.findings.length + sum(Object.values(group.leftOut));
const countOf = severity => sum(groups.filter(it => it.findings[0].severity === severity).map(groupSize));

const BISECT = "bisect: ";
const bisected = summary.notes.filter(it => it.startsWith(BISECT)).map(it => it.slice(BISECT.length));

// What happened to the program, and whether that is bad.
function happening() {
  const { failures, total } = data.replay;
  const where = gpu => gpu === "local" ? "the replaying machine's GPU (local)" : gpu;
  const failed = failures.map(([count, outcome, gpu]) => `${number(count)} ${outcome} on ${where(gpu)}`);
  if (total > 0) return [`Replay of ${counted(total, "call")}, `, failed.join(", ") || "none failed", failed.length > 0];
  if (summary.device_lost) return [`${summary.program.name} `, `lost its device${summary.ended === "died" ? ` and ${summary.fate}` : ""}`, true];
  return [`${summary.program.name} `, summary.fate, summary.ended === "died"];
}

// Its tone and its words. Green is only for a whole run in which something was checked and nothing was found.
function verdict() {
  const { offenders, modules, stages, ended, incomplete, details } = summary;
  if (offenders > 0) return ["error", counted(offenders, "offender")];
  if (countOf("error") > 0) return ["error", counted(countOf("error"), "error")];
  if (bisected.length > 0) return ["warning", `bisect found ${bisected[0].split(",")[0]}`];
  if (summary.device_lost) return ["warning", counted(summary.suspects.lost, "suspect")];
  if (data.replay.failures.length > 0) return ["warning", "no error in the shaders"];
  if (countOf("warning") > 0) return ["warning", `no error, ${counted(countOf("warning"), "warning")}`];
  if (modules === 0) return ["warning", "nothing was checked"];
  if (countOf("unchecked") > 0 || details.length > 0) return ["warning", "no error, but not all could be checked"];
  const tone = ended === "clean" && !incomplete ? "good" : "warning";
  return [tone, `nothing found in ${counted(modules, "module")} and ${counted(stages, "stage")}`];
}

function suspectItem({ shaders, name, has_findings, first_use }) {
  const reasons = [has_findings && "has findings", first_use && "is in use for the first time"].filter(Boolean);
  return element("li", "", name === null ? "" : `"${name}": `, ...joined(shaders.map(it => shaderLink(it)), "; "),
    element("span", "quiet", ` ${reasons.join(", and ") || "has run before"}`));
}

function suspectsCard({ call, suspects, unknown, fault }, count) {
  const list = element("ol", "");
  paged(list, suspects, 5, suspectItem);
  const notes = [
    count > suspects.length && `summary.json has ${number(count - suspects.length)} more.`,
    unknown > 0 && `The shaders of ${counted(unknown, "bound object")} are not known.`,
    ...[fault?.description, ...fault?.details ?? []].map(line => line && `The driver says: ${line}`),
  ];
  const event = call ? [element("code", "", call), " reported a lost device"] : ["Its work on the GPU had stalled"];
  return element("div", "card error",
    element("p", "", ...event, `, with ${counted(count, "suspect")} in unfinished work.`),
    list, ...notes.filter(Boolean).map(note => element("p", "", note)));
}

function showAlarms() {
  const alarm = (tone, ...parts) => byId("alarms").append(element("p", `card ${tone}`, ...parts));
  for (const { call, shaders } of summary.in_flight) {
    alarm("error", "It ended inside ", element("code", "", call), shaders.length ? ", with " : "", ...joined(shaders.map(it => shaderLink(it)), "; "));
  }
  if (summary.device_lost) byId("alarms").append(suspectsCard(summary.device_lost, summary.suspects.lost));
  if (summary.stalled) byId("alarms").append(suspectsCard(summary.stalled, summary.suspects.stalled));
  if (summary.advice) alarm("unchecked", summary.advice[0].toUpperCase(), `${summary.advice.slice(1)}.`);
  if (!summary.ended) alarm("warning", "The run had not ended, so more may follow.");
  if (summary.incomplete) alarm("warning", "Not everything could be recorded or saved.");
  if (bisected.length > 0) byId("alarms").append(element("div", "card warning", element("h3", "", "What bisect found"), ...bisected.map(it => element("p", "", it))));
  const notes = [...summary.notes.filter(it => !it.startsWith(BISECT)), ...summary.details];
  if (notes.length > 0) paged(byId("alarms").appendChild(element("div", "card")), notes, 3, note => element("p", "", note));
}

function showFacts() {
  const { devices, system, validator, modules, unchecked, ignored, targets } = summary;
  const uncheckedFindings = countOf("unchecked") > 0 ? `, in ${counted(countOf("unchecked"), "finding")}` : "";
  const facts = [
    ...devices.flatMap(it => [["GPU", `${it.name}, Vulkan ${it.api_version}`], ["Driver", it.driver]]),
    ["System", system],
    ["Validator", validator?.split(" (")[0]],
    ["Seen", counted(modules, "module")],
    ["Sanitized", summary.sanitizer && counted(summary.sanitizer.sanitized, "stage")],
    ["Rewrites", summary.rewriting?.rewrites],
    ["Unchecked", counted(unchecked, "module") + uncheckedFindings],
    ["Ignored", ignored > 0 && counted(ignored, "finding")],
    ...targets.map(it => [`On ${it.name}`, counted(it.warnings, "warning")]),
  ];
  const known = facts.filter(([, value]) => value);
  byId("facts").append(...known.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))));
}

function showHead() {
  const { program } = summary;
  const [[subject, fate, isBad], [tone, words]] = [happening(), verdict()];
  document.title = `${program.name}: spvguard report`;
  byId("started").textContent = `spvguard report · started ${program.started}`;
  byId("fate").append(subject, element("span", isBad ? "toned error" : "", fate), ": ", element("span", `toned ${tone}`, words));
  showAlarms();
  showFacts();
}
