// Joins a plugin to the engine. The build runs this file before the author's, and then calls register.

import "./web/globals.js";

import { current } from "./call.js";
import { engine } from "./engine.js";
import { describe, InvalidInput, Refusal } from "./errors.js";
import { type Handler, names, RawJSON, type Tool } from "./handler.js";
import { toJSON } from "./json.js";
import { forgetTimers, settle, trackRejection } from "./loop.js";
import { declaredPermissions } from "./permissions.js";
import type { Plugin } from "./plugin.js";
import { jsonSchemaOf } from "./schema.js";
import { configure, valueIn } from "./settings.js";

let plugin: Plugin;
/** The handlers by their exports' names, such as action/add. */
const routes: Record<string, Handler> = Object.create(null);

export function register(exported: Plugin): void {
  plugin = exported;
}

engine.serve((handler, input, evaluation) => {
  try {
    if (evaluation) return install(input, evaluation);
    current.input = input;
    const { handle, origin } = routes[handler] as Handler;
    return encode(settle(handle(JSON.parse(input))), origin);
  } catch (thrown) {
    if (thrown instanceof Refusal && !evaluation) engine.text("deerflow_refuse", thrown.message.toWellFormed());
    if (thrown instanceof InvalidInput && !evaluation) engine.text("end", "2", thrown.message);
    else engine.text("end", "1", describe(thrown));
    return undefined;
  }
}, trackRejection);

function encode(result: unknown, origin: Handler["origin"]): string {
  try {
    return result instanceof RawJSON ? result.json : (toJSON(result) ?? "null");
  } catch (thrown) {
    if (!(thrown instanceof TypeError)) throw thrown;
    throw Object.assign(new TypeError(`in the handler's result: ${thrown.message}`), { stack: origin });
  }
}

// A mistake in the declaration is thrown as a string, since its stack would hold only the kit.
function install(input: string, evaluation: Promise<void>): string {
  settle(evaluation);
  if (typeof plugin !== "object" || !plugin) throw "the default export of plugin.ts must be definePlugin({...})";
  const { config } = JSON.parse(input);
  const enabled = valueIn(config, "enabled", plugin.enabled ?? false);
  const fields = configure(config);
  settle(plugin.install?.(config));
  const asked = typeof plugin.permissions === "function" ? plugin.permissions() : plugin.permissions;
  forgetTimers();
  current.installing = false;
  routeMigration(plugin);

  // A key that is not known here goes to the host, which refuses it by name. JSON leaves the functions out.
  const { actions, tools, hooks, jobs, webhooks, frontend, dataVersion, ...rest } = plugin;
  return JSON.stringify({
    ...rest,
    api_version: 1,
    reseeds: true,
    enabled,
    fields,
    frontend: frontend && declareFrontend(frontend),
    permissions: declaredPermissions(asked ?? {}),
    data_version: dataVersion,
    backend: declare("action", actions, () => ({})),
    tools: declare("tool", tools, (t) => ({ description: t.description, group: t.group, input_schema: schemaOf(t) })),
    hooks: declare("hook", hooks, ({ on }) => ({ on })),
    jobs: declare("job", jobs, () => ({})),
    webhooks: declare("webhook", webhooks, ({ verify }) => ({ verify })),
  });
}

function routeMigration({ dataVersion = 1, migrate }: Plugin): void {
  if (dataVersion > 1 && typeof migrate !== "function") throw "a dataVersion over 1 needs migrate({from, to})";
  if (dataVersion === 1 && migrate) throw "migrate would never run; set dataVersion to 2 or more";
  const handle = async (versions: unknown) => void (await plugin.migrate?.(versions as { from: number; to: number }));
  // The declaration names no export for it, so it has the default one.
  routes.invoke = { handle, origin: undefined };
}

function declareFrontend({ publicFields, ...frontend }: NonNullable<Plugin["frontend"]>): object {
  const page = frontend.code === undefined && frontend.manifest === undefined && engine.text("file", "page.js");
  return { ...frontend, public_fields: publicFields, ...(typeof page === "string" && { code: page }) };
}

function declare<H extends Handler>(kind: string, handlers: Record<string, H> | undefined, more: (h: H) => object) {
  return Object.entries(handlers ?? {}).map(([name, handler]) => {
    try {
      if (typeof handler?.handle !== "function") throw `make it with ${kind}({...})`;
      routes[`${kind}/${name}`] = handler;
      if (kind === "job" || kind === "webhook") names.set(handler, name);
      return { name, export: `${kind}/${name}`, ...more(handler) };
    } catch (thrown) {
      throw `the ${kind} ${name}: ${thrown}`;
    }
  });
}

function schemaOf({ schema, input }: Tool): object {
  return schema ?? ("~standard" in input ? jsonSchemaOf(input) : input.json);
}
