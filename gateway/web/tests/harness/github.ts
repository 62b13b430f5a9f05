import type { RequestListener } from "node:http";

export interface Repository {
  /** The one token that can read it. */
  token: string;
  issues: { title: string; labels?: string[]; closed?: boolean; pull?: boolean }[];
}

/** The list of issues in GitHub's REST API, for private repositories by owner/name. Later issues changed later. */
export function github(repositories: Record<string, Repository>): RequestListener {
  return ({ url = "", method, headers }, response) => {
    const { pathname, searchParams: query } = new URL(url, "http://github");
    const reply = (status: number, body: unknown): void =>
      void response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
    const name = /^\/repos\/([^/]+\/[^/]+)\/issues$/.exec(pathname)?.[1] ?? "";
    const token = /^(?:Bearer|token) (.+)$/.exec(headers.authorization ?? "")?.[1];
    const [repository, state] = [repositories[name], query.get("state") ?? "open"];

    if (!headers["user-agent"]) return reply(403, { message: "A User-Agent is required" });
    if ((headers["x-github-api-version"] ?? "2022-11-28") !== "2022-11-28")
      return reply(400, { message: "Bad version" });
    if (headers.authorization && !Object.values(repositories).some((known) => known.token === token)) {
      return reply(401, { message: "Bad credentials" });
    }
    if (method !== "GET" || !repository || repository.token !== token) return reply(404, { message: "Not Found" });
    if (!["open", "closed", "all"].includes(state)) return reply(422, { message: "Validation Failed" });

    const issues = repository.issues.map(({ title, labels = [], closed, pull }, i) => ({
      number: i + 1,
      title,
      body: null,
      state: closed ? "closed" : "open",
      html_url: `https://github.com/${name}/${pull ? "pull" : "issues"}/${i + 1}`,
      labels: labels.map((name) => ({ name })),
      comments: 0,
      pull_request: pull ? {} : undefined,
    }));
    const wanted = issues.filter((issue) => state === "all" || issue.state === state).reverse();
    reply(200, wanted.slice(0, Math.min(Number(query.get("per_page") ?? 30), 100)));
  };
}
