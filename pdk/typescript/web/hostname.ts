// A URL's host, by the WHATWG URL standard. Each function gives undefined for one that is invalid.

import { escapeAll, unescapeAll } from "./query.js";

export function parseHost(text: string, special: boolean): string | undefined {
  if (text.startsWith("[")) return text.endsWith("]") ? ipv6(text.slice(1, -1)) : undefined;
  if (!special) return /[\0 #/:<>?@[\\\]^|]/.test(text) ? undefined : escapeAll(text, /[^ -~]/gu);
  // Normalising and lower-casing stand in for IDNA's table, and agree with it on ordinary names.
  const name = unescapeAll(text)
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("\u3002", ".")
    .replace(/[\xad\u200b\ufeff]/g, "");
  if (!name || /[\0- #%/:<>?@[\\\]^|\x7f\ufffd]/.test(name)) return undefined;
  if (/(^|\.)(\d+|0x[\da-f]*)\.?$/.test(name)) return ipv4(name.replace(/\.$/, "").split("."));
  return name.replace(/[^.]+/g, (label) => (/[^!-~]/.test(label) ? `xn--${punycode(label)}` : label));
}

function ipv4(parts: string[]): string | undefined {
  const numbers = parts.map((part) => {
    if (/^0x[\da-f]*$/.test(part)) return Number.parseInt(`0${part.slice(2)}`, 16);
    return /^(0[0-7]*|[1-9]\d*)$/.test(part) ? Number.parseInt(part, part[0] === "0" ? 8 : 10) : Number.NaN;
  });
  const last = numbers.pop() as number;
  if (numbers.length > 3 || !numbers.every((n) => n < 256) || !(last < 256 ** (4 - numbers.length))) return undefined;
  const address = numbers.reduce((sum, n, i) => sum + n * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");
}

function ipv6(text: string): string | undefined {
  const byte = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  const hex = (high: string, low: string) => (Number(high) * 256 + Number(low)).toString(16);
  const plain = text.replace(
    new RegExp(`:${byte}\\.${byte}\\.${byte}\\.${byte}$`),
    (_, a, b, c, d) => `:${hex(a, b)}:${hex(c, d)}`,
  );
  const [head = [], tail, extra] = plain.split("::").map((half) => (half ? half.split(":") : []));
  const gap = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? gap < 1 : gap !== 0)) return undefined;
  const groups = [...head, ...Array<string>(gap).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  const full = `:${groups.map((group) => Number.parseInt(group, 16).toString(16)).join(":")}:`;
  const longest = (full.match(/(:0){2,}:/g) ?? []).sort((a, b) => b.length - a.length)[0];
  return `[${(longest ? full.replace(longest, "::") : full).replace(/^:(?!:)|(?<!:):$/g, "")}]`;
}

/** RFC 3492. */
function punycode(label: string): string {
  const points = Array.from(label, (character) => character.codePointAt(0) as number);
  const digit = (value: number) => "abcdefghijklmnopqrstuvwxyz0123456789".charAt(value);
  const ascii = label.replace(/[^!-~]/gu, "");
  let text = ascii && `${ascii}-`;
  let [done, from, delta, bias] = [ascii.length, 128, 0, 72];
  for (const next of [...new Set(points)].filter((point) => point >= 128).sort((a, b) => a - b)) {
    delta += (next - from) * (done + 1);
    for (const point of points) {
      if (point < next) delta++;
      if (point !== next) continue;
      let rest = delta;
      for (let k = 36; ; k += 36) {
        const threshold = Math.max(1, Math.min(26, k - bias));
        if (rest < threshold) break;
        text += digit(threshold + ((rest - threshold) % (36 - threshold)));
        rest = Math.floor((rest - threshold) / (36 - threshold));
      }
      text += digit(rest);
      delta = Math.floor(delta / (done === ascii.length ? 700 : 2));
      delta += Math.floor(delta / ++done);
      for (bias = 0; delta > 455; bias += 36) delta = Math.floor(delta / 35);
      bias += Math.floor((36 * delta) / (delta + 38));
      delta = 0;
    }
    delta++;
    from = next + 1;
  }
  return text;
}
