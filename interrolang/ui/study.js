// The pages work without this. It saves a rating in place, and says when an answer is on its way.
let saving = Promise.resolve();
document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.hasAttribute("data-slow")) {
    document.querySelector("#waiting").textContent = "Working…";
    if (!form.dataset.ready) {
      event.preventDefault();
      // A rating that is still being saved must arrive first.
      saving.then(() => setTimeout(() => {
        form.dataset.ready = "yes";
        form.requestSubmit(button);
      }));
    }
  } else if (form.hasAttribute("data-rating")) {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(form, button));
    saving = saving.then(async () => {
      const response = await fetch(location.href, { method: "POST", body, redirect: "manual" }).catch(() => null);
      const saved = response?.type === "opaqueredirect";
      document.querySelector("#waiting").textContent = saved ? "" : "That rating was not saved. Please try again.";
      if (saved) form.querySelectorAll("button").forEach((other) => other.setAttribute("aria-pressed", other === button));
    });
  }
});
