import "./files.css";
import { Download, FileQuestion } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { send } from "../api/http";
import { useT } from "../i18n";
import { CodeBlock } from "../markdown/CodeBlock";
import { Markdown } from "../markdown/Markdown";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Empty, Failure, Loading } from "../ui/states";

const maxBytes = 512 * 1024;
const pictures = ["png", "jpg", "jpeg", "gif", "webp", "avif", "svg"]; // an <img> runs no script and fetches nothing
const recordings = ["mp3", "wav", "ogg", "m4a", "mp4", "webm"];

export function baseName(file: string): string {
  return file.slice(file.lastIndexOf("/") + 1);
}

/** Shows a file that a model or a user wrote, without letting it run or reach the network. */
export function FilePreview({ file, url, onClose }: { file: string; url: string; onClose: () => void }): ReactNode {
  const t = useT();
  const [source, setSource] = useState(false);
  const name = baseName(file);
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  const Rendered = renderers.get(extension);

  let content = (
    <TextPreview
      url={url}
      show={(text) => (Rendered && !source ? <Rendered text={text} /> : <CodeBlock code={text} language={extension} />)}
    />
  );
  if (pictures.includes(extension)) content = <img src={url} alt={name} />;
  // biome-ignore lint/a11y/useMediaCaption: the file is whatever it is
  if (recordings.includes(extension)) content = <video src={url} controls />;

  return (
    <Dialog title={name} className="preview" onClose={onClose}>
      <div className="row">
        <span className="grow clip muted">{file}</span>
        {Rendered && <Button onClick={() => setSource(!source)}>{source ? t.common.preview : t.common.code}</Button>}
        <a className="button" href={`${url}?download=true`} download={name}>
          <Download />
          {t.common.download}
        </a>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="preview-content" tabIndex={0}>
        {content}
      </div>
    </Dialog>
  );
}

function TextPreview({ url, show }: { url: string; show: (text: string) => ReactNode }): ReactNode {
  const t = useT();
  const [result, setResult] = useState<{ bytes?: Uint8Array; error?: unknown }>({});
  useEffect(() => {
    send(url, { headers: { Range: `bytes=0-${maxBytes}` } })
      .then((response) => response.arrayBuffer())
      .then(
        (buffer) => setResult({ bytes: new Uint8Array(buffer) }),
        (error: unknown) => setResult({ error }),
      );
  }, [url]);

  const { bytes, error } = result;
  if (!bytes) return error ? <Failure error={error} /> : <Loading />;
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0") || text.startsWith("%PDF-")) return <Empty icon={FileQuestion} title={t.files.noPreview} />;
  return (
    <>
      {bytes.length > maxBytes && <p className="notice">{t.files.cut}</p>}
      {show(text)}
    </>
  );
}

const framePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

function PagePreview({ text }: { text: string }): ReactNode {
  const t = useT();
  // The sandbox stops scripts, and the policy stops requests. Neither stops a <link> or a link from opening a connection.
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const element of page.querySelectorAll("link, meta, base, iframe, frame, template, noscript, script"))
    element.remove();
  for (const link of page.querySelectorAll("a, area")) link.removeAttribute("href");
  const inert = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${framePolicy}">${page.documentElement.outerHTML}`;
  return (
    <>
      <iframe title={t.common.preview} sandbox="" srcDoc={inert} />
      <p className="muted">{t.files.inert}</p>
    </>
  );
}

const renderers = new Map<string, (props: { text: string }) => ReactNode>([
  ["md", Markdown],
  ["markdown", Markdown],
  ["html", PagePreview],
  ["htm", PagePreview],
]);
