const result = document.getElementById("result");
// A field may have any name, even that of one of the form's own properties.
const fields = document.querySelectorAll("input, textarea");
const isText = document.querySelector("form[data-kind=text]") !== null;
let latest = 0;

async function explain() {
  const row = Object.fromEntries(Array.from(fields, (field) => [field.name, field.value]));
  const reply = await fetch("explain", {
    method: "POST",
    headers: { Accept: "text/html", "Content-Type": "application/json" },
    body: JSON.stringify(isText ? row : { row }),
  });
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply.text();
}

async function update() {
  const turn = ++latest;
  await new Promise((resume) => setTimeout(resume, 120));
  if (turn !== latest) return;
  try {
    const html = await explain(); // the server has escaped all of the user's text in it
    if (turn === latest) result.innerHTML = html;
  } catch (error) {
    const message = Object.assign(document.createElement("p"), { className: "error" });
    message.textContent = error.message;
    if (turn === latest) result.replaceChildren(message);
  }
}

document.addEventListener("input", update);
document.addEventListener("submit", (event) => event.preventDefault());
