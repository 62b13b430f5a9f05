import { engine, toBytes } from "./engine.js";
import { must } from "./errors.js";
import { TextDecoder } from "./web/encoding.js";

/** WASI's numbers for the errors that files give. */
const ERRORS: Record<number, [code: string, text: string]> = {
  2: ["EACCES", "permission denied"],
  20: ["EEXIST", "it exists already"],
  28: ["EINVAL", "invalid argument"],
  29: ["EIO", "it failed, or met a limit that the log names"],
  31: ["EISDIR", "it is a folder"],
  37: ["ENAMETOOLONG", "the name is too long"],
  44: ["ENOENT", "no such file or folder"],
  54: ["ENOTDIR", "it is not a folder"],
  55: ["ENOTEMPTY", "the folder is not empty"],
  63: ["EPERM", "it is not granted, or leads outside"],
  69: ["EROFS", "it is read-only"],
  75: ["EXDEV", "the two are in different top folders"],
  76: ["EPERM", "it is outside the plugin's folders"],
};
const [EXISTS, IS_FOLDER, NO_ENTRY] = [-20, -31, -44];
const [READ, REPLACE, APPEND, UPDATE] = [0, 1, 2, 3];

export class FileError extends Error {
  override name = "FileError";
  /** As in Node: ENOENT, EPERM, EROFS, EEXIST, ENOTEMPTY and so on. */
  readonly code: string;
  readonly path: string;

  constructor(errno: number, path: string) {
    const [code, text] = ERRORS[errno] ?? ["EIO", `WASI's error ${errno}`];
    super(`${code}: ${path}: ${text}`);
    this.code = code;
    this.path = path;
  }
}

export interface FileInfo {
  isFolder: boolean;
  size: number;
  modified: Date;
}

function check<T>(result: T, path: string): T {
  if (typeof result === "number" && result < 0) throw new FileError(-result, path);
  return result;
}

/** Gives an absolute path with no dots. C would end it at a zero, and so reach another file. */
function resolve(path: string): string {
  if (path.includes("\0")) throw new FileError(28, JSON.stringify(path));
  const steps: string[] = [];
  for (const step of (path.startsWith("/") ? path : `/mnt/user-data/${path}`).split("/")) {
    if (step === "..") steps.pop();
    else if (step && step !== ".") steps.push(step);
  }
  return `/${steps.join("/")}`;
}

/** No descriptor outlives an operation, since a call that leaves one open costs its instance. */
function withFile<T>(path: string, mode: number, offset: number, use: (descriptor: number) => T): T {
  const descriptor = check(engine.open(resolve(path), mode), path);
  let result: T;
  try {
    if (offset) check(engine.seek(descriptor, offset), path);
    result = use(descriptor);
  } catch (error) {
    engine.close(descriptor);
    throw error;
  }
  check(engine.close(descriptor), path);
  return result;
}

function write(path: string, mode: number, offset: number, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? toBytes(content) : content;
  if (!(bytes instanceof Uint8Array)) throw new TypeError("a file's content must be a string or a Uint8Array");
  withFile(path, mode, offset, (descriptor) => {
    for (let at = 0; at < bytes.length; ) at += check(engine.write(descriptor, bytes.subarray(at)), path);
  });
}

/**
 * Files, by paths under /data, which is the calling user's own folder, or under /mnt/user-data and /mnt/skills, which
 * need `permissions.files` and a tool call in a conversation. A relative path starts at /mnt/user-data. They throw FileError.
 */
export const files = {
  /** Reads UTF-8, without any byte order mark. */
  readText(path: string): string {
    return new TextDecoder().decode(files.read(path));
  },
  /** Reads the whole file, or at most `length` bytes from `offset`. */
  read(path: string, { offset = 0, length = Number.POSITIVE_INFINITY } = {}): Uint8Array<ArrayBuffer> {
    const { isFolder, size } = files.stat(path);
    if (isFolder) check(IS_FOLDER, path);
    const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)));
    return withFile(path, READ, offset, (descriptor) => {
      for (let at = 0; at < bytes.length; ) {
        const count = check(engine.read(descriptor, bytes.subarray(at)), path);
        if (count === 0) return bytes.slice(0, at);
        at += count;
      }
      return bytes;
    });
  },
  /** Replaces the file or, with an `offset`, only the bytes from there. Its folder must exist. */
  write(path: string, content: string | Uint8Array, { offset }: { offset?: number } = {}): void {
    write(path, offset === undefined ? REPLACE : UPDATE, offset ?? 0, content);
  },
  append(path: string, content: string | Uint8Array): void {
    write(path, APPEND, 0, content);
  },
  truncate(path: string, size: number): void {
    withFile(path, UPDATE, 0, (descriptor) => check(engine.truncate(descriptor, size), path));
  },
  stat(path: string): FileInfo {
    const [isFolder, size, modified] = check(engine.stat(resolve(path)), path) as [boolean, number, number];
    return { isFolder, size, modified: new Date(modified) };
  },
  /** It throws if it can't tell, as without the grant. */
  exists(path: string): boolean {
    const found = engine.stat(resolve(path));
    return found !== NO_ENTRY && Boolean(check(found, path));
  },
  /** Gives the names in a folder, sorted. */
  list(path: string): string[] {
    return (check(engine.list(resolve(path)), path) as string[]).sort();
  },
  /** Makes a folder and those above it, unless they exist. */
  mkdir(path: string): void {
    const whole = resolve(path);
    const found = engine.stat(whole);
    if (found === NO_ENTRY && whole !== "/") {
      files.mkdir(`${whole}/..`);
      check(engine.mkdir(whole), path);
    } else if (!(check(found, path) as [boolean, number, number])[0]) {
      check(EXISTS, path);
    }
  },
  rename(from: string, to: string): void {
    check(engine.rename(resolve(from), resolve(to)), from);
  },
  /** Removes a file or an empty folder. */
  remove(path: string): void {
    const whole = resolve(path);
    const found = engine.stat(whole);
    check(typeof found !== "number" && found[0] ? engine.rmdir(whole) : engine.unlink(whole), path);
  },
  /** Shows the user a file of /mnt/user-data/outputs, if the tool then succeeds. It needs "write", and throws HostError. */
  present(path: string): void {
    must(engine.text("deerflow_present", resolve(path)));
  },
};
