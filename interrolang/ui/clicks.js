// Runs once for each panel. Gradio provides `element` and `trigger`.
element.addEventListener("click", (event) => {
  const target = event.target.closest("[data-question], [data-row], [data-page], [data-restart], [data-theme]");
  if (!target) return;
  const { question, row, page, restart, theme } = target.dataset;
  if (theme !== undefined) return document.body.classList.toggle("dark");
  if (page !== undefined) return trigger("expand", { page: Number(page) });
  if (restart !== undefined) trigger("clear");
  else trigger("select", row === undefined ? { question } : { row: Number(row) });
  // On a phone the panels stand below the chat.
  document.querySelector("#chat").scrollIntoView({ behavior: "smooth", block: "nearest" });
});
