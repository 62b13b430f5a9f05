import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { repository } from "./build";

export const password = "a long password";

export interface ServerOptions {
  /** config.yaml. Memory learns nothing unless this says so. */
  config?: Record<string, unknown>;
  /** Files to put beside it, by path. */
  files?: Record<string, string>;
  /** More arguments of `deerflow run`, such as bundles. */
  args?: string[];
  /** Variables to add to its environment. */
  env?: Record<string, string>;
}

/** The real program, running in a folder of its own. */
export interface Server {
  url: string;
  dir: string;
  log: () => string;
  /** Runs another command of the program in the same folder, and returns its output. */
  run: (args: string[], input?: string) => string;
  /** Signs the page's browser in, making the account first if it is new. An address starting "admin" is an administrator's. */
  signIn: (page: Page, email?: string) => Promise<void>;
  stop: () => Promise<void>;
}

const binary = (): string => process.env.DEERFLOW_BINARY as string;
const scratch = (): string => process.env.DEERFLOW_SCRATCH as string;

// A developer's own model must never be the one that answers.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(OPENAI|ANTHROPIC)_/.test(name)));

/** Builds a plugin's source folder, such as "examples/notes", once for each worker, and returns the bundle's path. */
export function bundle(source: string): string {
  const out = join(scratch(), `${source.replaceAll("/", "-")}-${process.env.TEST_PARALLEL_INDEX}`);
  if (!existsSync(out))
    execFileSync(binary(), ["plugin", "build", source, "-o", out], { cwd: repository, stdio: "pipe" });
  return out;
}

export async function startServer({ config, files, args = [], env: added }: ServerOptions = {}): Promise<Server> {
  const dir = mkdtempSync(join(scratch(), "server-"));
  const all = { "config.yaml": JSON.stringify({ memory: { enabled: false }, ...config }, null, 1), ...files };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }

  // With one compile cache, each module is compiled once for the run.
  const [cache, data] = [join(scratch(), "cache"), join(dir, ".deer-flow")];
  for (const folder of [cache, data]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  symlinkSync(cache, join(data, "cache"), "junction");

  // DEERFLOW_SERVE may be a shell command that takes the place of `deerflow run`, to test another deployment.
  const other = process.env.DEERFLOW_SERVE;
  const [program, ...first] = other ? ["sh", "-c", `exec ${other} "$@"`, "serve"] : [binary(), "run"];
  const options = { cwd: dir, env: { ...env, ...added } };
  const child = spawn(program as string, [...first, "--listen", "127.0.0.1:0", ...args], options);
  child.stdout.resume();
  const closed = once(child, "close");
  let log = "";
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      log += text;
      const address = /serving on (\S+)\n/.exec(log)?.[1];
      if (address) resolve(address);
    });
    closed.then(() => reject(new Error(`The server ended:\n${log}`)), reject);
  });

  const run: Server["run"] = (args, input) =>
    execFileSync(binary(), args, { cwd: dir, env, input, encoding: "utf8", stdio: "pipe" });
  const accounts = new Set<string>();
  return {
    url,
    dir,
    run,
    log: () => log,
    async signIn(page, email = "admin@example.com") {
      const role = email.startsWith("admin") ? ["--admin"] : [];
      if (!accounts.has(email)) run(["user", "add", email, "--password-stdin", ...role], password);
      accounts.add(email);
      await expect(
        await page.request.post(`${url}/api/v1/auth/login/local`, { form: { username: email, password } }),
      ).toBeOK();
    },
    async stop() {
      child.kill(other ? "SIGTERM" : "SIGKILL");
      await closed;
    },
  };
}
