import { Refusal, secret } from "deerflow";

export interface Issue {
  number: number;
  title: string;
  url: string;
  labels: string[];
  comments: number;
  /** The start of its text. */
  excerpt: string;
}

/** The part of GitHub's answer that is read here. */
interface Listed {
  number: number;
  title: string;
  html_url: string;
  labels: { name: string }[];
  comments: number;
  body: string | null;
  pull_request?: object;
}

// Twenty issues, cut as below, are within a tool's 64 KiB.
const MOST_ISSUES = 20;

/** Gives the open issues that changed last. */
export async function openIssues(api: string, repository: string): Promise<Issue[]> {
  const url = `${api.replace(/\/$/, "")}/repos/${repository}/issues?state=open&sort=updated&per_page=100`;
  const response = await fetch(url, {
    headers: {
      // This is a placeholder. The host fills in the calling user's token, only toward GitHub.
      Authorization: `Bearer ${secret("github")}`,
      Accept: "application/vnd.github+json",
      "User-Agent": "deerflow-digest",
      "X-GitHub-Api-Version": "2022-11-28",
    },
  });
  if (!response.ok) throw new Refusal(explain(response, repository));
  const listed: Listed[] = await response.json();
  return listed
    .filter((issue) => !issue.pull_request) // GitHub lists those as issues too.
    .slice(0, MOST_ISSUES)
    .map(({ number, title, html_url, labels, comments, body }) => ({
      number,
      title,
      url: html_url,
      labels: labels.slice(0, 5).map(({ name }) => name),
      comments,
      excerpt: (body ?? "").slice(0, 300).toWellFormed(),
    }));
}

function explain({ status, headers }: Response, repository: string): string {
  if (status === 401) return "GitHub refused your token. Give a new one on the Issue digest card.";
  if (status === 429 || headers.has("Retry-After") || headers.get("X-RateLimit-Remaining") === "0") {
    return "You have reached GitHub's rate limit. Try again later.";
  }
  if (status === 403 || status === 404) return `There is no repository ${repository} whose issues your token can read.`;
  return `GitHub answered with the status ${status}. Try again later.`;
}
