// Node and the TypeScript kit must give the same results for all of this. The random inputs are seeded.

// biome-ignore lint/correctness/noUnusedVariables: The test calls it.
async function observe() {
  const results = [];
  const see = async (what, work) => {
    let outcome;
    try {
      outcome = await work();
    } catch (error) {
      outcome = `throws ${error.name}`;
    }
    results.push(JSON.stringify([what, outcome]));
  };
  let seed = 1;
  const pick = (list) => {
    seed = (seed * 48271) % 2147483647;
    return list[seed % list.length];
  };
  const some = (list, most) => Array.from({ length: pick([...Array(most + 1).keys()]) }, () => pick(list));

  const starts = ["http://", "https://", "HTTPS://", "http:", "https:/", "ws:\\\\", "app://", "app:", "app:/", "//", "/", "", " \t"];
  const users = ["", "", "", "", "a@", "a:b@", ":p w@", "a@b:茶@", "@"];
  const hosts = ["example.com", "EXAMPLE.com.", "bücher.de", "例え.テスト", "ｅｘ。com", "ex%41mple.com", "a b", "a_b", "", "127.0.0.1", "0x7f.1"];
  hosts.push("010.0.0.256", "2130706433", "1.2.3.4.5", "a.09", "[::1]", "[1:0:0:2:0:0:0:3]", "[::FFFF:1.2.3.4]", "[1::2::3]", "[::]", "[1:0:2::]");
  const ports = ["", "", "", ":", ":80", ":443", ":0080", ":8080", ":65536", ":x"];
  const pieces = ["/", "/", "/a", "/b.c", "/..", "/.", "/%2E%2e", "\\", "x y", "茶", "%", "%e8%8c", "?", "#", "&", "=", "+", "'", '"', "{`}", "\n", "😀"];
  const bases = [undefined, undefined, "https://u:p@base.test:8/a/b?q#f", "http://base.test", "app://h/a/b"];
  const text = () => some(pieces, 5).join("");
  const parts = (u) => [u.href, u.origin, u.username, u.password, u.host, u.port, u.pathname, u.search, u.hash, [...u.searchParams]];

  for (let i = 0; i < 1200; i++) {
    let input = pick(starts) + pick(users) + pick(hosts) + pick(ports) + text();
    const base = pick(bases);
    // Node 20 departs from the standard where such a URL's path ends in two dots.
    if (`${base}${input}`.includes("app:")) input = input.replace(/\.\.|%2E%2e/g, "$&/");
    await see([input, base], () => parts(new URL(input, base)));
  }
  for (const input of ["", "#a", "?a", "..", "file:///a/../b", "file://localhost/a", "mailto:a@b?x#y", "data:,a b"]) {
    await see(input, () => parts(new URL(input, bases[2])));
  }
  const values = { protocol: ["http", "wss:", "app", "1"], hostname: hosts, port: ["", "443", "81x", "x", "70000"] };
  values.host = ["a.test", "a.test:81", "[::1]:443", "a.test/b", ""];
  for (let i = 0; i < 300; i++) {
    const key = pick(["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]);
    const value = values[key] ? pick(values[key]) : text();
    await see([key, value], () => parts(Object.assign(new URL(bases[2]), { [key]: value })));
  }
  for (let i = 0; i < 200; i++) {
    const steps = some(["append", "set", "delete", "sort"], 4).map((verb) => [verb, pick(["a", "q", "茶 "]), text()]);
    await see(steps, () => {
      const url = new URL("https://a.test/?q=1&a=b+c&q=2&&z#f");
      for (const [verb, name, value] of steps) url.searchParams[verb](name, verb === "delete" ? undefined : value);
      return [url.href, url.searchParams.size, url.searchParams.get("q"), url.searchParams.has("a")];
    });
  }

  const runs = [[0x61], [0xe8, 0x8c, 0xb6], [0xf0, 0x9f, 0x98, 0x80], [0xef, 0xbb, 0xbf], [0xef, 0xbf, 0xbd], [0xe8, 0x8c], [0xff], [0x80]];
  runs.push([0xed, 0xa0, 0x80], [0xed, 0xb0, 0x80], [0xc0, 0x80], [0], [0xc3, 0xa9]);
  for (let i = 0; i < 400; i++) {
    const bytes = Uint8Array.from(some(runs, 4).flat());
    const options = { fatal: pick([false, false, true]), ignoreBOM: pick([false, true]) };
    const at = pick([0, 1, 2, 4]);
    await see([[...bytes], options], () => new TextDecoder("utf8", options).decode(bytes));
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    await see([[...bytes], at], () => decoder.decode(bytes.subarray(0, at), { stream: true }) + decoder.decode(bytes.subarray(at)));
  }
  for (const [label, ...bytes] of [["gbk", 0xb2, 0xe8], ["shift_jis", 0x92, 0x83], ["latin1", 0xe9], ["utf-16le", 0xff, 0xfe, 0x36, 0x83], ["none"]]) {
    await see(label, () => new TextDecoder(label).decode(Uint8Array.from(bytes)));
  }
  await see("encode", () => [[...new TextEncoder().encode("a茶\ud800😀")], new TextEncoder().encodeInto("a茶😀", new Uint8Array(6)).written]);

  await see("headers", () => [...new Headers([["B", " 1 "], ["a", "2"], ["b", "3"], ["Set-Cookie", "x"], ["set-cookie", "y"]])]);
  await see("a bad name", () => new Headers({ "a b": "c" }));
  await see("a bad value", () => new Headers({ a: "b\r\nc: d" }));
  await see("a GET's body", () => new Request("https://a.test", { body: "x" }));
  await see("a request", async () => {
    const request = new Request(new Request("https://A.test", { method: "post", body: new URLSearchParams("a=1") }));
    return [request.url, request.method, [...request.headers], await request.text(), request.bodyUsed];
  });
  const response = Response.json({ a: "茶" }, { status: 404 });
  await see("a response", async () => [response.ok, [...response.headers], await response.clone().text(), await response.json()]);
  await see("a second read", () => response.text());
  await see("an aborted fetch", () => fetch("http://127.0.0.1/", { signal: AbortSignal.any([AbortSignal.abort()]) }));
  await see("clone", () => {
    const value = { map: new Map([[1, new Date(5)]]), bytes: Uint16Array.of(1, 2).subarray(1), list: [/a/g, new Set([2n])] };
    value.self = value;
    const copy = structuredClone(value);
    return [copy !== value, copy.self === copy, [...copy.map], [...copy.bytes], String(copy.list[0]), copy.list[1].has(2n)];
  });
  await see("no clone", () => structuredClone({ f() {} }));
  await see("a UUID", () => /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()));
  await see("random floats", () => crypto.getRandomValues(new Float32Array(1)));
  await see("base64", () => [btoa("a\xff"), atob("Yf8=")]);
  await see("order", async () => {
    const order = [];
    setTimeout(() => Promise.resolve().then(() => order.push("after the first")), 1);
    setTimeout((word) => order.push(word), 1, "second");
    clearTimeout(setTimeout(() => order.push("cleared"), 1));
    queueMicrotask(() => order.push("microtask"));
    await new Promise((resolve) => setTimeout(resolve, 5));
    return order;
  });
  return results;
}
