/** What a file that is not Unicode is likely to be in. */
export const legacyEncodings = ["gb18030", "big5", "shift_jis", "euc-kr", "windows-1252", "windows-1251"];

/** Names a text's encoding from its bytes, which may end in the middle of a character. A binary file has none. */
export function detectEncoding(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const head = bytes.subarray(0, 8192);
  const zerosAt = (parity: number): number => head.filter((byte, i) => byte === 0 && i % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  // With no mark, UTF-16 shows in the zero half of each ASCII character. One stray zero does not make a file binary.
  if (even + odd > head.length / 100) {
    const wide = odd > 8 * even ? "utf-16le" : even > 8 * odd ? "utf-16be" : undefined;
    return wide && !/[^\P{Cc}\s]/u.test(decode(head, wide, true)) ? wide : undefined;
  }
  if (head.filter((byte) => byte < 9 || (byte > 13 && byte < 27)).length > 1 + head.length / 50) return undefined;

  const text = decode(bytes, "utf-8", true);
  const count = (pattern: RegExp): number => text.length - text.replace(pattern, "").length;
  // A few damaged characters among many good ones leave it UTF-8.
  if (count(/\ufffd/g) * 4 <= count(/[^\0-\x7f\ufffd]/g)) return "utf-8";
  // A common Chinese character is two high bytes, where an accented Latin letter is mostly one among ASCII.
  let [high, paired] = [0, 0];
  for (const [i, byte] of bytes.entries()) {
    if (byte < 0x80) continue;
    high++;
    if ((bytes[i - 1] ?? 0) >= 0x80 || (bytes[i + 1] ?? 0) >= 0x80) paired++;
  }
  return paired > high * 0.6 ? "gb18030" : "windows-1252";
}

/** Decodes without the byte order mark. If the bytes were `cut`, a last broken character is left out. */
export function decode(bytes: Uint8Array, encoding: string, cut: boolean): string {
  return new TextDecoder(encoding).decode(bytes, { stream: cut });
}
