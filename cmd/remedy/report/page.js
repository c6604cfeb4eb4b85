"use strict";
const form = document.getElementById("filters");
const worstFirst = [...document.querySelectorAll(".rule")];
let shownOrder = "";

// Runs are written as "0-3 7-7".
function covers(runs, host) {
  return runs.split(" ").some((run) => {
    const [first, last] = run.split("-").map(Number);
    return first <= host && host <= last;
  });
}

function outcomeMatches({ dataset }, { standing, host }) {
  return (
    (standing === "" || (standing === "changed" ? "changed" in dataset : standing === dataset.standing)) &&
    (host === "" || covers(dataset.hosts, Number(host)))
  );
}

function filterRule(rule, wanted) {
  const standings = new Set();
  for (const outcome of rule.querySelectorAll(".outcome")) {
    outcome.hidden = !outcomeMatches(outcome, wanted);
    if (!outcome.hidden) standings.add(outcome.dataset.standing);
  }
  for (const badge of rule.querySelectorAll("summary .badge")) {
    badge.hidden = !standings.has(badge.dataset.standing);
  }
  const name = rule.querySelector(".name").textContent.toLowerCase();
  rule.hidden =
    standings.size === 0 ||
    (wanted.severity !== "" && wanted.severity !== rule.dataset.severity) ||
    !wanted.search.toLowerCase().split(/\s+/).every((word) => name.includes(word));
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  const rules = [...worstFirst];
  if (wanted.order !== shownOrder) {
    if (wanted.order !== "") rules.sort((a, b) => a.dataset[wanted.order] - b.dataset[wanted.order]);
    form.after(...rules);
    shownOrder = wanted.order;
  }
  rules.forEach((rule) => filterRule(rule, wanted));
  document.body.classList.toggle("uncounted", wanted.host !== "" || wanted.standing === "changed");
  form.elements.shown.value = `${rules.filter((rule) => !rule.hidden).length} of ${rules.length} rules`;
}

if (form) {
  // The filters live in the address after "#", so that a link can point at a view.
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const control = form.elements.namedItem(name);
    if (control && control.type === "checkbox") control.checked = true;
    else if (control) control.value = value;
    if (control && control.selectedIndex < 0) control.value = "";
  }
  const showEvidence = () => worstFirst.forEach((rule) => (rule.open = form.elements.open.checked));
  form.elements.open.addEventListener("change", showEvidence);
  showEvidence();
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    filter();
    history.replaceState(null, "", "#" + new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
  });
  filter();
}
