import { action, FileError, files, type Infer, s, secret, tool } from "deerflow";
import { fault } from "./store.js";

const request = s.object({
  url: s.string(),
  post: s.optional(s.string()),
  token: s.optional(s.boolean()),
  account: s.optional(s.boolean()),
  no_redirect: s.optional(s.boolean()),
});

async function send({ url, post, token, account, no_redirect }: Infer<typeof request>) {
  const headers = new Headers({ Accept: "a" });
  headers.append("Accept", "b");
  if (token) headers.set("Authorization", `Bearer ${secret("token")}`);
  if (account) headers.set("Authorization", `Bearer ${secret("account")}`);
  const response = await fetch(url, {
    method: post ? "POST" : "GET",
    headers,
    body: post,
    redirect: no_redirect ? "manual" : "follow",
    signal: AbortSignal.timeout(20_000),
  });
  const tag = response.headers.get("x-tag") ?? "";
  return { status: response.status, url: response.url, tag, body: await response.text() };
}

export const fetchAll = action({
  input: s.object({ requests: s.array(request) }),
  run: ({ requests }) => Promise.all(requests.map((one) => send(one).catch(fault))),
});

function apply(verb: string, path: string, text: string) {
  switch (verb) {
    case "write":
      return files.write(path, text);
    case "append":
      return files.append(path, text);
    case "mkdir":
      return files.mkdir(path);
    case "rename":
      return files.rename(path, text);
    case "remove":
      return files.remove(path);
    case "size":
      return files.stat(path).size;
    case "crowd": // This makes more names than one read of a folder gives.
      for (let i = 0; i < 200; i++) files.write(`${path}/${text}${String.fromCharCode(0x4e00 + i)}`, "");
      return files.list(path).length;
    case "list":
      return files.list(path);
    default:
      return files.readText(path);
  }
}

const NAMES: Record<string, string> = { ENOENT: "not found", EPERM: "denied", EROFS: "read-only" };

export const file = tool({
  description: "Works on a file.",
  input: s.object({ do: s.string(), path: s.string(), text: s.optional(s.string()) }),
  run({ do: verb, path, text = "" }) {
    try {
      return apply(verb, path, text);
    } catch (error) {
      if (error instanceof FileError && NAMES[error.code]) return { error: NAMES[error.code] };
      throw error;
    }
  },
});
