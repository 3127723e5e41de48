const form = document.getElementById("filter");
const hosts = [...document.querySelectorAll("#hosts tbody")].map((body) => [body, body.textContent.toLowerCase()]);

function filter() {
  const text = form.elements.text.value.trim().toLowerCase();
  const status = form.elements.status.value;
  let shown = 0;
  for (const [body, words] of hosts) {
    body.hidden = !words.includes(text) || (status !== "" && body.dataset.status !== status);
    shown += !body.hidden;
  }
  form.elements.shown.value = `${shown} of ${hosts.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// A host that the map leads to must not be hidden.
document.getElementById("map").addEventListener("click", () => {
  form.reset();
  filter();
});
