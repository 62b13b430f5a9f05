export function show(root, note) {
  root.innerHTML = note.text;
}

export default { apiVersion: 1, module: "page.v1" };
