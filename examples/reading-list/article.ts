import { HostError } from "deerflow";
import { Parser } from "htmlparser2";

export interface Article {
  title: string;
  summary: string;
  minutes: number;
}

/** A page is read only this far, which bounds the time that a call takes. */
const MAX_BYTES = 1 << 20;
const WORDS_A_MINUTE = 230;
const NOT_PROSE = new Set(["script", "style", "template", "svg", "nav", "footer"]);

export async function readArticle(url: string): Promise<Article | { problem: string }> {
  let response: Response;
  try {
    response = await fetch(url, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(10_000) });
  } catch (error) {
    console.warn("a page could not be fetched:", error);
    const denied = error instanceof HostError && error.kind === "denied";
    return { problem: denied ? "This server does not allow that site." : "The site did not answer." };
  }
  if (!response.ok) return { problem: `The site answered with the status ${response.status}.` };
  const type = response.headers.get("content-type") ?? "";
  if (!/html/i.test(type)) return { problem: "That is not a web page." };
  const article = parse(decode(new Uint8Array(await response.arrayBuffer()).subarray(0, MAX_BYTES), type));
  return { ...article, title: article.title || new URL(url).hostname };
}

/** A page names its encoding in its header, or near its start. */
function decode(bytes: Uint8Array, type: string): string {
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1024));
  const label = /charset=["']?([\w-]+)/i.exec(`${type} ${start}`)?.[1];
  try {
    return new TextDecoder(label).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

function parse(html: string): Article {
  const meta = new Map<string, string>();
  const prose: string[] = [];
  let title = "";
  let inTitle = false;
  let skipping = 0;
  new Parser({
    onopentag(tag, { name, property, content }) {
      if (NOT_PROSE.has(tag)) skipping++;
      inTitle = tag === "title" && !skipping;
      if (tag === "meta" && content) meta.set((property ?? name ?? "").toLowerCase(), content);
    },
    ontext(text) {
      if (inTitle) title += text;
      else if (!skipping) prose.push(text);
    },
    onclosetag(tag) {
      if (NOT_PROSE.has(tag)) skipping--;
      inTitle = false;
    },
  }).end(html);
  // Chinese and Japanese have no spaces, so two of their characters count as a word.
  const words = prose.join(" ").match(/[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+/g)?.length ?? 0;
  const tidy = (text: string, most: number) => text.replace(/\s+/g, " ").trim().slice(0, most).toWellFormed();
  return {
    title: tidy(meta.get("og:title") ?? title, 150),
    summary: tidy(meta.get("og:description") ?? meta.get("description") ?? "", 300),
    minutes: Math.max(1, Math.round(words / WORDS_A_MINUTE)),
  };
}
