// URL, by the WHATWG standard, apart from its rules for Windows drive letters in file: URLs.

import { parseHost } from "./hostname.js";
import { bind, escapeAll, URLSearchParams } from "./query.js";

/** The special schemes, with their default ports. */
const PORTS = new Map(Object.entries({ http: "80", https: "443", ws: "80", wss: "443", ftp: "21", file: "" }));

/** What each part percent-encodes. */
const IN_OPAQUE = /[^ -~]/gu;
const IN_FRAGMENT = /[^!-~]|["<>`]/gu;
const IN_QUERY = /[^!-~]|["#<>]/gu;
const IN_SPECIAL_QUERY = /[^!-~]|["#<>']/gu;
const IN_PATH = /[^!-~]|["#<>?`{}]/gu;
const IN_USER = /[^!-~]|["#<>?`{}/:;=@[\\\]^|]/gu;

interface Parts {
  scheme: string;
  username: string;
  password: string;
  /** It is undefined if the URL has no authority. */
  host?: string;
  port: string;
  path: string;
  query?: string;
  fragment?: string;
}

const isOpaque = (url: Parts) => url.host === undefined && !url.path.startsWith("/");
const cleaned = (text: unknown) => String(text).replace(/[\t\n\r]/g, "");
const queryOf = (text: string, scheme: string) => escapeAll(text, PORTS.has(scheme) ? IN_SPECIAL_QUERY : IN_QUERY);

/** Gives what is before the first mark, and what is after it if there is one. */
function cut(text: string, mark: string): [string, string?] {
  const at = text.indexOf(mark);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function pathOf(text: string): string {
  const steps = escapeAll(text.replace(/^\//, ""), IN_PATH).split("/");
  const kept: string[] = [];
  for (const [i, step] of steps.entries()) {
    const dots = step.replace(/%2e/gi, ".");
    if (dots === "..") kept.pop();
    if (dots !== "." && dots !== "..") kept.push(step);
    else if (i === steps.length - 1) kept.push("");
  }
  return `/${kept.join("/")}`;
}

function portOf(digits: string, scheme: string): string | undefined {
  const port = digits && String(Number(digits));
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return undefined;
  return port === PORTS.get(scheme) ? "" : port;
}

function authorityOf(text: string, scheme: string): Pick<Parts, "username" | "password" | "host" | "port"> | undefined {
  if (scheme === "file") {
    const host = text && parseHost(text, true);
    return host === undefined ? host : { username: "", password: "", host: host === "localhost" ? "" : host, port: "" };
  }
  const at = text.lastIndexOf("@");
  const [username, password = ""] = cut(text.slice(0, Math.max(at, 0)), ":");
  const [, name = "", digits = ""] = /^((?:\[[^\]]*\]?|[^:[])*)(?::(.*))?$/s.exec(text.slice(at + 1)) ?? [];
  const [host, port] = [parseHost(name, PORTS.has(scheme)), portOf(digits, scheme)];
  if (host === undefined || port === undefined || (!host && text)) return undefined;
  return { username: escapeAll(username, IN_USER), password: escapeAll(password, IN_USER), host, port };
}

function parse(input: string, base?: Parts): Parts | undefined {
  let end = input.length;
  while (input.charCodeAt(end - 1) <= 32) end--;
  const [whole, fragment] = cut(cleaned(input.slice(0, end).replace(/^[\0- ]+/, "")), "#");
  const [start, query] = cut(whole, "?");
  const own = /^[a-z][a-z\d+.-]*(?=:)/i.exec(start)?.[0].toLowerCase();
  const scheme = own ?? base?.scheme;
  if (!scheme || (!own && base && isOpaque(base) && (whole || fragment === undefined))) return undefined;
  const special = PORTS.has(scheme);
  let rest = own ? start.slice(own.length + 1) : start;
  if (special) rest = rest.replaceAll("\\", "/");
  const ends = { query: query && queryOf(query, scheme), fragment: fragment && escapeAll(fragment, IN_FRAGMENT) };

  if (base && (!own || (special && own === base.scheme)) && !rest.startsWith("//")) {
    if (!rest) return { ...base, ...ends, query: ends.query ?? base.query };
    const folder = rest.startsWith("/") ? "" : base.path.slice(0, base.path.lastIndexOf("/") + 1);
    return { ...base, ...ends, path: pathOf(folder + rest) };
  }
  const isWeb = special && scheme !== "file";
  if (!isWeb && !rest.startsWith("//")) {
    const path = special || rest.startsWith("/") ? pathOf(rest) : escapeAll(rest, IN_OPAQUE);
    return { scheme, username: "", password: "", host: special ? "" : undefined, port: "", path, ...ends };
  }
  const [text, path] = cut(isWeb ? rest.replace(/^\/+/, "") : rest.slice(2), "/");
  const authority = authorityOf(text, scheme);
  return (
    authority && { scheme, ...authority, path: path === undefined && !special ? "" : pathOf(`/${path ?? ""}`), ...ends }
  );
}

function parseAgainst(input: unknown, base: unknown): Parts | undefined {
  if (base === undefined) return parse(String(input));
  const parsed = parse(String(base));
  return parsed && parse(String(input), parsed);
}

export class URL {
  #url: Parts;
  #params?: URLSearchParams;
  /** The parameters have changed, and the query is not yet written from them. */
  #stale = false;

  constructor(input: unknown, base?: unknown) {
    const url = parseAgainst(input, base);
    if (!url) throw new TypeError(`Invalid URL: ${String(input).slice(0, 200)}`);
    this.#url = url;
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parseAgainst(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get #query(): string | undefined {
    if (this.#stale) this.#url.query = String(this.#params) || undefined;
    this.#stale = false;
    return this.#url.query;
  }

  #bindParams(): void {
    this.#stale = false;
    if (this.#params) bind(this.#params, this.#url.query ?? "", () => (this.#stale = true));
  }

  /** Whether it can have a user and a port. */
  get #hasServer(): boolean {
    return Boolean(this.#url.host) && this.#url.scheme !== "file";
  }

  get href(): string {
    const { scheme, username, password, host, path, fragment } = this.#url;
    const user = username || password ? `${username}${password && `:${password}`}@` : "";
    const authority = host !== undefined ? `//${user}${this.host}` : path.startsWith("//") ? "/." : "";
    const query = this.#query;
    return `${scheme}:${authority}${path}${query === undefined ? "" : `?${query}`}${fragment === undefined ? "" : `#${fragment}`}`;
  }
  set href(text: string) {
    this.#url = new URL(text).#url;
    this.#bindParams();
  }

  get origin(): string {
    return PORTS.get(this.#url.scheme) ? `${this.protocol}//${this.host}` : "null";
  }

  get protocol(): string {
    return `${this.#url.scheme}:`;
  }
  set protocol(text: string) {
    const url = this.#url;
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(cleaned(text))?.[0].toLowerCase();
    if (!scheme || PORTS.has(scheme) !== PORTS.has(url.scheme) || (url.scheme === "file" && !url.host)) return;
    if (scheme === "file" && (url.username || url.password || url.port)) return;
    url.scheme = scheme;
    url.port = portOf(url.port, scheme) ?? "";
  }

  get username(): string {
    return this.#url.username;
  }
  set username(text: string) {
    if (this.#hasServer) this.#url.username = escapeAll(String(text), IN_USER);
  }

  get password(): string {
    return this.#url.password;
  }
  set password(text: string) {
    if (this.#hasServer) this.#url.password = escapeAll(String(text), IN_USER);
  }

  get host(): string {
    return this.hostname + (this.#url.port && `:${this.#url.port}`);
  }
  set host(text: string) {
    const [, name = "", port] = /^(\[[^\]]*\]|[^:/?#]*)(?::(\d*))?/.exec(cleaned(text)) ?? [];
    if (this.#setHost(name) && port) this.port = port;
  }

  get hostname(): string {
    return this.#url.host ?? "";
  }
  set hostname(text: string) {
    this.#setHost(cleaned(text).replace(/[/?#].*/s, ""));
  }

  #setHost(name: string): boolean {
    const special = PORTS.has(this.#url.scheme);
    const host = name && !isOpaque(this.#url) && parseHost(special ? cut(name, "\\")[0] : name, special);
    if (host) this.#url.host = host;
    return Boolean(host);
  }

  get port(): string {
    return this.#url.port;
  }
  set port(text: string) {
    const digits = /^\d+|^$/.exec(cleaned(text))?.[0];
    if (this.#hasServer && digits !== undefined) this.#url.port = portOf(digits, this.#url.scheme) ?? this.#url.port;
  }

  get pathname(): string {
    return this.#url.path;
  }
  set pathname(text: string) {
    const url = this.#url;
    if (isOpaque(url)) return;
    const special = PORTS.has(url.scheme);
    const path = special ? cleaned(text).replaceAll("\\", "/") : cleaned(text);
    url.path = path || special || url.host === undefined ? pathOf(path) : "";
  }

  get search(): string {
    return this.#query ? `?${this.#query}` : "";
  }
  set search(text: string) {
    this.#url.query = text === "" ? undefined : queryOf(cleaned(text).replace(/^\?/, ""), this.#url.scheme);
    this.#bindParams();
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#bindParams();
    }
    return this.#params;
  }

  get hash(): string {
    return this.#url.fragment ? `#${this.#url.fragment}` : "";
  }
  set hash(text: string) {
    this.#url.fragment = text === "" ? undefined : escapeAll(cleaned(text).replace(/^#/, ""), IN_FRAGMENT);
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }
}
