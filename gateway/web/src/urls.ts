// Every address of ours is made here, from the page's <base>, so that the server can sit under a path prefix.

/** The server's path prefix, without a final slash. The router puts it before each of `pages`. */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

/** The whole URL of one of the server's paths, such as "/api/models". */
export function serverUrl(path: string): string {
  return location.origin + basePath + path;
}

/** The URL of a frame's document or module, which the server may give under another of its names. */
export function frameUrl(path: string): string {
  return (document.querySelector("base")?.dataset.frames ?? location.origin) + basePath + path;
}

/** A key for the browser's storage, or a channel's name, that a server under another prefix of this host won't share. */
export function ownName(name: string): string {
  return `deerflow${basePath}.${name}`;
}

/** A template tag that makes each value one segment of a path. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** Where a thread's file, such as /mnt/user-data/outputs/a.md, is served. */
export function filePath(threadId: string, file: string): string {
  return path`/api/threads/${threadId}/artifacts` + file.split("/").map(encodeURIComponent).join("/");
}

/** The workspace's own pages, for links and `navigate`. */
export const pages = {
  signIn: "/login",
  newChat: "/workspace",
  chat: (threadId: string): string => path`/workspace/chats/${threadId}`,
  capabilities: (tab?: string): string => `/workspace/capabilities${tab ? `?tab=${tab}` : ""}`,
  account: "/workspace/account",
  people: "/workspace/people",
  plugin: (namespace: string, surface: string): string => path`/workspace/extensions/${namespace}/${surface}`,
};
