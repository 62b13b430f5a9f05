// What a document of no origin lacks, for the frames of plugins and of previews.

export function standInForStorage(): void {
  for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { value: storage() });
}

/** Web storage that lasts as long as the frame. */
function storage(): Storage {
  const items: Record<string, string> = {};
  const methods = {
    getItem: (key: string) => (Object.hasOwn(items, key) ? String(items[key]) : null),
    setItem: (key: string, value: unknown) => void Object.assign(items, { [key]: String(value) }),
    removeItem: (key: string) => void delete items[key],
    key: (index: number) => Object.keys(items)[index] ?? null,
    clear() {
      for (const key of Object.keys(items)) delete items[key];
    },
    get length() {
      return Object.keys(items).length;
    },
  };
  return Object.setPrototypeOf(items, methods);
}

/** The frame may go nowhere and open nothing, so the page asks the user instead. */
export function passLinks(open: (url: string) => void): void {
  function follow(event: MouseEvent): void {
    const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
    const href = link?.getAttribute("href");
    if (!link || href == null || event.defaultPrevented || event.button > 1) return;
    if (link.hasAttribute("download") && /^(blob|data):/.test(link.href)) return;
    event.preventDefault();
    if (href.startsWith("#")) {
      (link.getRootNode() as Document | ShadowRoot).getElementById(href.slice(1))?.scrollIntoView();
    } else {
      open(link.href);
    }
  }
  addEventListener("click", follow);
  addEventListener("auxclick", follow);
  window.open = (url = "") => {
    open(new URL(url, location.href).href);
    return null;
  };
}
