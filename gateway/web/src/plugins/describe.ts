// Checks what a module says of itself. Only what these functions return is ever shown.

export interface PageInfo {
  id: string;
  title: string;
  navigation?: { label: string; labelZh?: string; icon?: string };
}

export interface ModuleInfo {
  icon?: string;
  pages: PageInfo[];
  /** The declared names of the tools whose results it draws. */
  toolViews: string[];
}

export interface ActionInfo {
  id: string;
  label: string;
  icon: string;
}

export interface GroupInfo {
  label: string;
  icon: string;
  actions: ActionInfo[];
}

const maxPages = 16;
const maxToolViews = 256;
const maxActions = 64;
const maxLabel = 120;

function check(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new Error(rule);
}

/** A text that is not blank, cut to what a menu or a heading can use. */
function words(value: unknown, what: string): string {
  check(typeof value === "string" && value.trim(), `${what} must be a text that is not blank.`);
  return value.slice(0, 2 * maxLabel);
}

function navigationLabel(value: unknown): string {
  const label = words(value, "A navigation label");
  check(label === value && [...label].length <= maxLabel, `A navigation label has at most ${maxLabel} characters.`);
  return label;
}

function iconName(value: unknown): string {
  check(typeof value === "string", "An icon must be a name.");
  return value;
}

function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined ? undefined : read(value);
}

function list<T extends { id: string }>(value: unknown, what: string, most: number, read: (item: unknown) => T): T[] {
  check(Array.isArray(value) && value.length <= most, `${what} must be a list of at most ${most}.`);
  const items = Array.from(value, read);
  check(new Set(items.map(({ id }) => id)).size === items.length, `Two of ${what} have the same id.`);
  return items;
}

function readPage(described: unknown): PageInfo {
  const { id, slot, title, navigation, mount } = Object(described);
  check(typeof id === "string" && /^[a-z][a-z0-9-]{0,63}$/.test(id), "A surface's id must match [a-z][a-z0-9-]{0,63}.");
  check(slot === "page", `The slot of surface ${id} must be "page".`);
  check(mount === "function", `Surface ${id} must have a mount function.`);
  return {
    id,
    title: words(title, `The title of surface ${id}`),
    navigation: optional(navigation, (entry) => {
      const { label, labelZh, icon } = Object(entry);
      return {
        label: navigationLabel(label),
        labelZh: optional(labelZh, navigationLabel),
        icon: optional(icon, iconName),
      };
    }),
  };
}

function readToolView(described: unknown): { id: string } {
  const { id, mount } = Object(described);
  check(typeof id === "string" && mount === "function", "A tool view must have a tool's name and a mount function.");
  return { id };
}

export function readModule(described: unknown, declared: string): ModuleInfo {
  const { apiVersion, module, icon, surfaces = [], toolViews = [] } = Object(described);
  check(apiVersion === 1, "The default export's apiVersion must be 1.");
  check(module === declared, `The default export's module must be "${declared}", as the plugin declares.`);
  return {
    icon: typeof icon === "string" ? icon : undefined,
    pages: list(surfaces, "surfaces", maxPages, readPage),
    toolViews: list(toolViews, "toolViews", maxToolViews, readToolView).map(({ id }) => id),
  };
}

/** The group with its available actions, or undefined if there are none. */
export function readGroup(described: unknown): GroupInfo | undefined {
  if (described === null) return undefined;
  const { label, icon, actions } = Object(described);
  const offered = list(actions, "actions", maxActions, (action) => {
    const { id, label, icon, available, execute } = Object(action);
    check(typeof id === "string" && id.trim(), "An action must have an id.");
    check(typeof available === "boolean", "An action's available must return true or false.");
    check(execute === "function", "An action must have an execute function.");
    return { id, label: words(label, "An action's label"), icon: iconName(icon), available };
  }).filter(({ available }) => available);
  const group = { label: words(label, "The group's label"), icon: iconName(icon), actions: offered };
  return offered.length ? group : undefined;
}
