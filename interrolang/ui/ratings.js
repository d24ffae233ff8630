// A message of the chat cannot send events, so the status line sends them for it. Gradio provides `trigger`.
document.addEventListener("click", (event) => {
  const button = event.target.closest("#chat [data-aspect]");
  if (!button) return;
  const number = Number(button.closest("[data-number]").dataset.number);
  trigger("select", { number, aspect: button.dataset.aspect, positive: button.value === "1" });
  button.parentElement.querySelectorAll("button").forEach((other) => other.setAttribute("aria-pressed", other === button));
});
