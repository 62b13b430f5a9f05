// @ts-check

/** @returns {string | null} the secret of the one-time link, if that is what was opened */
function setupToken() {
  return new URLSearchParams(location.hash.slice(1)).get("token");
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} route
 * @param {string | URLSearchParams} [body]
 * @returns {Promise<void>}
 */
async function post(route, body) {
  const response = await fetch(`/api/v1/auth/${route}`, { method: "POST", body });
  if (!response.ok) {
    const { detail } = await response.json();
    throw new Error(detail.message ?? detail);
  }
}

/**
 * Shows the form that suits the visitor.
 * @returns {Promise<void>}
 */
async function render() {
  const [status, me] = await Promise.all([fetch("/api/v1/auth/setup-status"), fetch("/api/v1/auth/me")]);
  const { needs_setup: needsSetup } = await status.json();
  let shown = me.ok ? "home" : "login";
  if (needsSetup && setupToken()) shown = "setup";
  else history.replaceState(null, "", "/");

  const { email = "" } = await me.json();
  for (const element of document.querySelectorAll(".email")) element.textContent = email;
  byId("no-admin").hidden = !needsSetup;
  for (const form of document.forms) form.hidden = form.id !== shown;
  byId(shown).querySelector("input")?.focus();
}

/** @param {unknown} error */
function report(error) {
  byId("problem").textContent = error instanceof Error ? error.message : String(error);
}

/** @type {Record<string, (fields: Record<string, string>) => Promise<void>>} */
const actions = {
  setup: (fields) => post("initialize", JSON.stringify({ ...fields, setup_token: setupToken() })),
  login: (fields) => post("login/local", new URLSearchParams(fields)),
  home: () => post("logout"),
};

for (const form of document.forms) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    report("");
    try {
      await actions[form.id](/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))));
      form.reset();
      await render();
    } catch (error) {
      report(error);
    }
  });
}

addEventListener("hashchange", () => render().catch(report));
render().catch(report);
