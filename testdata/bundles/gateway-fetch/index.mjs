export function threads() {
  return fetch("/api/threads/search", { method: "POST" });
}

export default { apiVersion: 1, module: "page.v1" };
