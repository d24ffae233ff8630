// Sends a file that is dropped on the page, or chosen, where the server takes files.
const chooser = () => document.querySelector("#overview input[type=file]");
async function send(file) {
  const notice = document.querySelector("#overview .il-upload-notice");
  notice.textContent = `Reading ${file.name}…`;
  notice.scrollIntoView({ block: "nearest" });
  const address = `upload?${new URLSearchParams({ key: chooser().dataset.key, name: file.name })}`;
  const response = await fetch(address, { method: "POST", body: file }).catch(() => null);
  if (response?.ok) return location.reload();
  notice.textContent = response ? await response.text() : "The file could not be sent. It may be too large.";
  chooser().value = "";
}
document.addEventListener("change", (event) => event.target === chooser() && send(event.target.files[0]));
document.addEventListener("dragover", (event) => chooser() && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!chooser() || !event.dataTransfer.files.length) return;
  event.preventDefault();
  send(event.dataTransfer.files[0]);
});
