// Other servers that a test needs, all on loopback.

import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener, request } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** Starts a server that ends with the test, and returns its origin. */
export type Listen = (handler: RequestListener) => Promise<string>;

export async function withSites(use: (listen: Listen) => Promise<void>): Promise<void> {
  const started: ReturnType<typeof createServer>[] = [];
  await use(async (handler) => {
    const server = createServer(handler);
    started.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  for (const server of started) server.close().closeAllConnections();
}

/** A reverse proxy that passes on only what is under `prefix`, with that taken off. */
export function proxy(prefix: string, target: () => string): RequestListener {
  return (asked, answer) => {
    const { url = "", method, headers } = asked;
    if (!url.startsWith(`${prefix}/`)) return void answer.writeHead(404).end();
    const passed = request(target() + url.slice(prefix.length), { method, headers }, (response) => {
      response.pipe(answer.writeHead(response.statusCode ?? 502, response.headers));
    });
    answer.on("close", () => passed.destroy());
    asked.pipe(passed.on("error", () => answer.destroy()));
  };
}

/** An OpenID Connect provider for a public client. Its sign-in page has a link for each person. */
export function provider(people: Record<string, object>): RequestListener {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const granted = new Map<string | null, { asked: URLSearchParams; name: string }>();
  const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

  return async (request, response) => {
    const issuer = `http://${request.headers.host}`;
    const { pathname, searchParams: asked } = new URL(request.url ?? "", issuer);
    const reply = (status: number, body: object): void =>
      void response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));

    switch (pathname) {
      case "/.well-known/openid-configuration":
        return reply(200, {
          issuer,
          authorization_endpoint: `${issuer}/authorize`,
          token_endpoint: `${issuer}/token`,
          jwks_uri: `${issuer}/keys`,
          id_token_signing_alg_values_supported: ["ES256"],
        });
      case "/keys":
        return reply(200, { keys: [publicKey.export({ format: "jwk" })] });
      case "/authorize": {
        const link = (label: string, code: string): string =>
          `<p><a href="${asked.get("redirect_uri")}?state=${asked.get("state")}&amp;code=${code}">${label}</a>`;
        const links = Object.keys(people).map((name) => {
          const code = randomUUID();
          granted.set(code, { asked, name });
          return link(name, code);
        });
        return void response.writeHead(200, { "Content-Type": "text/html" }).end(links.join("") + link("Stale", "x"));
      }
      case "/token": {
        const form = new URLSearchParams(await text(request));
        const grant = granted.get(form.get("code"));
        granted.delete(form.get("code"));
        const challenge = createHash("sha256")
          .update(form.get("code_verifier") ?? "")
          .digest("base64url");
        if (grant?.asked.get("code_challenge") !== challenge) return reply(400, { error: "invalid_grant" });
        const [aud, nonce] = [grant.asked.get("client_id"), grant.asked.get("nonce")];
        const iat = Math.floor(Date.now() / 1000);
        const claims = { iss: issuer, sub: grant.name, aud, nonce, iat, exp: iat + 600, ...people[grant.name] };
        const signed = `${encode({ alg: "ES256" })}.${encode(claims)}`;
        const signature = sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" });
        const id_token = `${signed}.${signature.toString("base64url")}`;
        return reply(200, { access_token: randomUUID(), token_type: "Bearer", id_token });
      }
      default:
        return reply(404, { error: "not_found" });
    }
  };
}
