import { ImageOff } from "lucide-react";
import { createContext, type ReactNode, use, useState } from "react";
import { fill, useT } from "../i18n";
import { Button } from "../ui/Button";

/** The files of the thread that a text belongs to, by their paths under /mnt/user-data. */
export interface Files {
  url: (file: string) => string;
  preview: (file: string) => void;
}

export const FilesContext = createContext<Files>({ url: () => "", preview: () => {} });

type Target = { kind: "file"; path: string } | { kind: "web" | "mail" | "picture"; url: URL } | undefined;

/** Says where an address leads. Anything not listed here, a script or one of our own routes say, leads nowhere. */
function resolve(address: string): Target {
  try {
    const url = new URL(address, "sandbox:/");
    if (url.protocol === "http:" || url.protocol === "https:") return { kind: "web", url };
    if (url.protocol === "mailto:") return { kind: "mail", url };
    if (url.href.startsWith("data:image/")) return { kind: "picture", url };
    const path = decodeURIComponent(url.pathname);
    const inside = path.startsWith("/mnt/user-data/") && !path.split("/").includes("..");
    return url.protocol === "sandbox:" && inside ? { kind: "file", path } : undefined;
  } catch {
    return undefined;
  }
}

export function Link({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const files = use(FilesContext);
  const target = resolve(href);
  if (!target || target.kind === "picture") return children;
  if (target.kind === "file") {
    return (
      <button type="button" className="file-link" onClick={() => files.preview(target.path)}>
        {children}
      </button>
    );
  }
  return (
    <a href={target.url.href} title={target.url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** A source that a reply names. Its host is shown too, since the title is only the model's word. */
export function Citation({ href, title }: { href: string; title: string }): ReactNode {
  const target = resolve(href);
  const host = target?.kind === "web" ? target.url.host.replace(/^www\./, "") : "";
  return (
    <cite className="citation">
      <Link href={href}>
        <span className="clip">{title}</span>
        {host !== title && host && <small> {host}</small>}
      </Link>
    </cite>
  );
}

/** An image from the web waits to be asked for: its address can carry the conversation to whoever serves it. */
export function Picture({ src, alt }: { src: string; alt: string }): ReactNode {
  const t = useT();
  const files = use(FilesContext);
  const [allowed, setAllowed] = useState<string>();
  const target = resolve(src);
  if (!target || target.kind === "mail") return alt;
  if (target.kind === "file") return <img src={files.url(target.path)} alt={alt} loading="lazy" />;
  if (target.kind === "picture" || allowed === src)
    return <img src={target.url.href} alt={alt} referrerPolicy="no-referrer" />;
  return (
    <Button
      icon={ImageOff}
      className="remote-image"
      title={target.url.href}
      onClick={(event) => {
        event.preventDefault(); // it may be inside a link
        setAllowed(src);
      }}
    >
      {fill(t.chat.loadImage, { host: target.url.host })}
      {alt && ` (${alt})`}
    </Button>
  );
}
