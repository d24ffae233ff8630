// Keeps the latest question at the top of the chat, so that a long answer is read from its first sentence.
const chat = document.querySelector("#chat");
new MutationObserver(() => {
  const scroller = chat.querySelector(".bubble-wrap");
  const question = [...chat.querySelectorAll(".user-row")].at(-1);
  if (question) scroller.scrollTop += question.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 10;
}).observe(chat, { childList: true, subtree: true });
