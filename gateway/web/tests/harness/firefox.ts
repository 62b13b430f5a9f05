import type { Browser } from "@playwright/test";

interface Session {
  send: (this: Session, method: string, ...rest: unknown[]) => Promise<unknown>;
  emit: (this: Session, event: string, ...rest: unknown[]) => boolean;
}

/**
 * Playwright sets the colour scheme of every context, with a BiDi command that Firefox ESR lacks, and has
 * no option not to. No test in Firefox depends on the scheme, so that one command is not sent.
 *
 * A frame in another process may report its navigation after its page has gone, and Playwright then throws.
 */
export function forFirefoxEsr(browser: Browser): Browser {
  const session: Session = Object.getPrototypeOf(Reflect.get(browser, "_connection").toImpl(browser)._browserSession);
  const { send, emit } = session;
  session.send = async function (method, ...rest) {
    return method === "emulation.setMediaFeaturesOverride" ? {} : send.call(this, method, ...rest);
  };
  session.emit = function (event, ...rest) {
    try {
      return emit.call(this, event, ...rest);
    } catch (error) {
      if (event === "browsingContext.navigationCommitted" && error instanceof TypeError) return true;
      throw error;
    }
  };
  return browser;
}
