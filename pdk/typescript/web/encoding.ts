import { engine, toBytes } from "../engine.js";
import { must } from "../errors.js";

export function bytesOf(source: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError("expected an ArrayBuffer or a view of one");
}

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return toBytes(String(text));
  }

  encodeInto(text: string, into: Uint8Array): { read: number; written: number } {
    const bytes = toBytes(text);
    let written = Math.min(bytes.length, into.length);
    while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
    into.set(bytes.subarray(0, written));
    return { read: engine.decode(bytes.subarray(0, written)).length, written };
  }
}

/** Gives how many bytes at the end start a character of UTF-8 and don't finish it. */
function unfinished(bytes: Uint8Array): number {
  for (let count = 1; count <= 3; count++) {
    const byte = bytes[bytes.length - count] ?? 0;
    if ((byte & 0xc0) !== 0x80) return byte >= 0x100 - (0x80 >> count) ? count : 0;
  }
  return 0;
}

/** UTF-8 does not allow one, and the engine does. */
function hasSurrogate(bytes: Uint8Array): boolean {
  let at = bytes.indexOf(0xed);
  while (at >= 0 && (bytes[at + 1] ?? 0) < 0xa0) at = bytes.indexOf(0xed, at + 1);
  return at >= 0;
}

/** The engine reads valid UTF-8. The host has the tables of the other encodings, and the rules for invalid bytes. */
export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #held: number[] = [];
  #begun = false;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    const name = label === "utf-8" ? label : engine.text("encoding", String(label));
    if (typeof name !== "string") throw new RangeError(`the encoding "${label}" is not known`);
    this.encoding = name;
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(source: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    let bytes = bytesOf(source);
    const isUTF8 = this.encoding === "utf-8";
    if (stream && !isUTF8) throw new TypeError("only UTF-8 can be decoded as a stream; decode the whole at once");
    if (this.#held.length) {
      const joined = new Uint8Array(this.#held.length + bytes.length);
      joined.set(this.#held);
      joined.set(bytes, this.#held.length);
      bytes = joined;
    }
    const end = bytes.length - (stream ? unfinished(bytes) : 0);
    this.#held = [...bytes.subarray(end)];
    bytes = bytes.subarray(0, end);

    let text = isUTF8 ? engine.decode(bytes) : undefined;
    if (text === undefined || text.includes("\ufffd") || hasSurrogate(bytes)) {
      const reply = engine.text("transcode", this.encoding, this.fatal ? "fatal" : "", bytes);
      if (Array.isArray(reply) && reply[0] === 2) throw new TypeError(reply[1]);
      text = must(reply);
    }
    const skips = !this.ignoreBOM && !this.#begun && text.startsWith("\ufeff") && this.encoding.startsWith("utf-");
    this.#begun = stream && (this.#begun || text !== "");
    return skips ? text.slice(1) : text;
  }
}
