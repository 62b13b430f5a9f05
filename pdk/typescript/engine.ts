// The engine's own functions, which builtins/javascript implements, and the way to the host.

import type { HostFunctions } from "./functions.js";

/** A reply whose status is not 0. */
export type Failure = [status: number, message: string];

/** What the engine answers besides the host's functions. */
interface Requests extends HostFunctions {
  file: [name: string];
  encoding: [label: string];
  transcode: [encoding: string, mode: "fatal" | "", bytes: Uint8Array];
  end: [code: string, text: string];
}

/** A negative number is one of WASI's errors. */
type OrErrno<T> = T | number;

interface Engine {
  bytes<Name extends keyof Requests>(name: Name, ...args: Requests[Name]): Uint8Array<ArrayBuffer> | Failure;
  text<Name extends keyof Requests>(name: Name, ...args: Requests[Name]): string | Failure;
  /** Both keep a lone surrogate as it is, which UTF-8 does not allow. */
  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array): string;
  /** Runs the reactions of promises until there are none. */
  runJobs(): void;
  /** onCall gives the output, or asks the host to "end". For install it also gets the promise of the script's top level. */
  serve(
    onCall: (handler: string, input: string, evaluation?: Promise<void>) => string | undefined,
    onRejection: (promise: Promise<unknown>, reason: unknown, handled: boolean) => void,
  ): void;
  randomBytes(into: Uint8Array): void;
  sleep(microseconds: number): void;

  open(path: string, mode: number): number;
  stat(path: string): OrErrno<[isFolder: boolean, size: number, modified: number]>;
  list(path: string): OrErrno<string[]>;
  mkdir(path: string): number;
  rmdir(path: string): number;
  unlink(path: string): number;
  rename(from: string, to: string): number;
  read(descriptor: number, into: Uint8Array): number;
  write(descriptor: number, bytes: Uint8Array): number;
  seek(descriptor: number, offset: number): number;
  truncate(descriptor: number, size: number): number;
  close(descriptor: number): number;
}

export const engine = (globalThis as unknown as { __engine: Engine }).__engine;

/** Reads frames, each a little-endian length of four bytes and then that many. */
export function* frames(bytes: Uint8Array<ArrayBuffer>): Generator<Uint8Array<ArrayBuffer>, undefined> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let at = 0; at < bytes.length; ) {
    const end = at + 4 + view.getUint32(at, true);
    yield bytes.subarray(at + 4, end);
    at = end;
  }
}

export function framed(parts: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((size, part) => size + 4 + part.length, 0));
  const view = new DataView(bytes.buffer);
  let at = 0;
  for (const part of parts) {
    view.setUint32(at, part.length, true);
    bytes.set(part, at + 4);
    at += 4 + part.length;
  }
  return bytes;
}

export const toBytes = (text: string) => engine.encode(text.toWellFormed());
