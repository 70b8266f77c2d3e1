const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];

function applyFilters() {
  const chosen = new FormData(filters);
  const severities = chosen.getAll("severity");
  const rules = chosen.getAll("rule");
  const allows = (values, value) => values.length === 0 || values.includes(value);
  for (const finding of findings) {
    const { severity, rule } = finding.dataset;
    finding.hidden = !(allows(severities, severity) && allows(rules, rule));
  }
  for (const file of document.querySelectorAll(".file")) {
    file.hidden = !file.querySelector(".finding:not([hidden])");
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  document.getElementById("shown").textContent = `Showing ${shown} of ${findings.length}.`;
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("change", applyFilters);
  for (const button of filters.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      for (const finding of findings) finding.open = button.value === "open" && !finding.hidden;
    });
  }
  applyFilters();
}
