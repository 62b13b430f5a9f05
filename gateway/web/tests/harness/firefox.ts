import type { Browser } from "@playwright/test";

/** The fields of BiDi's commands and events that are used here. */
interface Params {
  context: string;
  navigation?: string;
}

interface Session {
  send: (this: Session, method: string, params: Params) => Promise<unknown>;
  emit: (this: Session, event: string, params: Params) => boolean;
}

/** Works around what Playwright and Firefox ESR get wrong about each other. */
export function forFirefoxEsr(browser: Browser): Browser {
  const session: Session = Object.getPrototypeOf(Reflect.get(browser, "_connection").toImpl(browser)._browserSession);
  const { send, emit } = session;
  const navigations = new Map<string, string | undefined>();

  session.send = async function (method, params) {
    // Playwright always sets the colour scheme, with a command that ESR lacks. No test in Firefox depends on the scheme.
    if (method === "emulation.setMediaFeaturesOverride") return {};
    try {
      return await send.call(this, method, params);
    } catch (error) {
      // If the old page had just begun to load a frame, Firefox reports that frame's end as the navigation's.
      // Given the navigation's ID, Playwright waits for it, and so still fails if the new page never loads.
      if (method === "browsingContext.navigate" && String(error).includes("NS_BINDING_ABORTED"))
        return { navigation: navigations.get(params.context) };
      throw error;
    }
  };

  session.emit = function (event, params) {
    if (event === "browsingContext.navigationStarted") navigations.set(params.context, params.navigation);
    try {
      return emit.call(this, event, params);
    } catch (error) {
      // A frame in another process may report its navigation after its page has gone, and Playwright then throws.
      if (event === "browsingContext.navigationCommitted" && error instanceof TypeError) return true;
      throw error;
    }
  };
  return browser;
}
