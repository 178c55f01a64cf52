// The filters and the list. The address holds all that the reader chose, so that it can be sent, reloaded and gone back to.

const OWN_GPU = summary.devices.map(it => it.name).join(", ") || "the run's own";
const FILTERS = { severity: it => it.severity, stage: it => it.stage ?? "none", target: it => it.target ?? OWN_GPU };
const FIELDS = [...Object.keys(FILTERS), "words"];
const SEVERITIES = ["error", "warning", "unchecked"];

const address = () => new URLSearchParams(location.hash.slice(1));

function changeAddress(changes, isNewStep = false) {
  const all = address();
  Object.entries(changes).forEach(([name, value]) => value ? all.set(name, value) : all.delete(name));
  history[isNewStep ? "pushState" : "replaceState"](isNewStep, "", `#${all}`);
  follow();
}

function openViewer({ key }, line) {
  changeAddress({ finding: key, line }, true);
}

// The generator's line is in nearly every finding, so it is not searched.
function searched(it) {
  const text = () => [it.id, it.message, it.help, it.file, it.also, ...it.lines].join(" ").toLowerCase();
  return it.searched ??= withPlainNumbers(text());
}

const withPlainNumbers = text => `${text} ${(text.match(/\d+(,\d{3})+/g) ?? []).join(" ").replaceAll(",", "")}`;

function openCard({ key }) {
  changeAddress({ ...Object.fromEntries(FIELDS.map(id => [id, ""])), card: key }, true);
}

// The finding that a link names leads its group, and that group leads the list.
function withLinkedFirst(shown, key) {
  const group = shown.find(it => it.members.some(member => member.key === key));
  if (!group) return shown;
  const members = group.members.toSorted((a, b) => (b.key === key) - (a.key === key));
  return [{ ...group, members, isLinked: true }, ...shown.filter(it => it !== group)];
}

function chosenGroups(chosen, words) {
  const fitsMenus = it => Object.entries(chosen).every(([id, value]) => FILTERS[id](it) === value);
  const all = groups.map(({ findings, leftOut }) => {
    const members = findings.filter(it => fitsMenus(it) && words.every(word => searched(it).includes(word)));
    const counts = Object.entries(leftOut).filter(([stage]) => words.length === 0 && (chosen.stage ?? stage) === stage);
    return { members, leftOut: sum(counts.map(([, count]) => count)) };
  });
  const shown = all.filter(it => it.members.length > 0);
  const rank = it => SEVERITIES.indexOf(it.members[0].severity);
  return shown.sort((a, b) => rank(a) - rank(b) || b.members.length + b.leftOut - a.members.length - a.leftOut);
}

function hints({ target, stage }, words) {
  const ofUnknownStage = stage ? sum(groups.map(it => it.leftOut[""] ?? 0)) : 0;
  const hidden = target && target !== OWN_GPU ? countOf("error") : 0;
  const isPartial = data.groupsLeftOut > 0 || groups.some(it => Object.keys(it.leftOut).length > 0);
  return [
    hidden > 0 && element("p", "card warning", `This leaves out ${counted(hidden, "error")} found on ${OWN_GPU}, which may hold on every GPU. `,
      button("Show them", () => changeAddress({ target: "", severity: "error" }))),
    data.groupsLeftOut > 0 && element("p", "quiet", `Left out of this page: ${counted(data.groupsLeftOut, "group")}.`),
    ofUnknownStage > 0 && element("p", "card warning", `These counts are too low. This brief report lacks ${counted(ofUnknownStage, "finding")}, whose stages it does not know.`),
    isPartial && words.length > 0 && element("p", "quiet", "The findings that are left out of this page are not searched."),
  ].filter(Boolean);
}

function showGroups() {
  const chosen = Object.fromEntries(Object.keys(FILTERS).map(id => [id, byId(id).value]).filter(([, value]) => value));
  const words = byId("words").value.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = withLinkedFirst(chosenGroups(chosen, words), address().get("card"));
  byId("count").textContent = `${counted(shown.length, "group")}, ${counted(sum(shown.map(it => it.members.length + it.leftOut)), "finding")}`;
  byId("hints").replaceChildren(...hints(chosen, words));
  byId("groups").replaceChildren();
  paged(byId("groups"), shown, 25, group => groupCard(group, words));
}

let shownFilters = null;

// Makes the page what its address says.
function follow() {
  const [wanted, hash] = [address(), location.hash];
  for (const field of FIELDS.map(byId)) {
    field.value = wanted.get(field.id) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  const filters = JSON.stringify([wanted.get("card"), ...FIELDS.map(id => byId(id).value)]);
  // The list stays as it is under the viewer, with its focus and all that was opened.
  if (filters !== shownFilters) {
    showGroups();
    if (byId("linked")) {
      moveFocus(byId("linked"));
      byId("linked").scrollIntoView();
    }
  }
  shownFilters = filters;
  const finding = findings.find(it => it.key === wanted.get("finding") && listings[it.shader]);
  if (finding) showListing(finding, Number(wanted.get("line")), () => location.hash === hash);
  else byId("viewer").close();
}

function showFilters() {
  for (const [id, of] of Object.entries(FILTERS)) {
    byId(id).append(new Option("all", ""), ...[...new Set(findings.map(of))].sort().map(value => new Option(value, value)));
  }
  byId("filters").addEventListener("input", ({ target }) => changeAddress({ [target.id]: target.value, card: "" }));
  byId("findings").hidden = groups.length === 0;
}

byId("viewer").addEventListener("close", () => {
  if (!address().has("finding") || byId("viewer").open) return;
  // A viewer that came with the address has no step of ours to go back to.
  if (history.state) history.back();
  else changeAddress({ card: address().get("finding"), finding: "", line: "" });
});
addEventListener("popstate", follow);
addEventListener("pageshow", follow);

showHead();
if (data.diff) showDiff(data.diff);
showReplay(data.replay);
showFilters();
showLimits();
follow();
