// Shows what people will read with a text of the first label, as its task is typed.

const [form, note] = [document.getElementById("task_form"), document.getElementById("people-read")];

if (form instanceof HTMLFormElement && note) {
  const show = () => {
    const values = new FormData(form);
    const asked = values.get("labels-TOTAL_FORMS") === "2" ? "labels-1-request" : "open_request";
    const said = [values.get("labels-0-statement"), values.get(asked)].join(" ").trim();
    note.textContent = said && `With a text of the first label, people read: ${said}`;
  };
  form.addEventListener("input", show);
  show();
}

export {};
