import "./viewers.css";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useT } from "../i18n";
import { CodeBlock } from "../markdown/CodeBlock";
import { Markdown } from "../markdown/Markdown";
import { Button } from "../ui/Button";
import { PageView } from "./PageView";
import { PdfView } from "./PdfView";
import { CsvView, WorkbookView } from "./TableView";
import { type Shown, TextView } from "./TextView";

const pictures = ["png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "svg"]; // an <img> runs no script and fetches nothing
const recordings = ["mp3", "wav", "ogg", "m4a", "mp4", "webm"];
// The server reads these for us. Its list is in internal/files/threadfiles/document.
const documents = ["docx", "docm", "dotx", "pptx", "pptm", "ppsx", "potx"];
const workbooks = ["xlsx", "xlsm", "xltx", "xls", "xlsb", "ods"];

const sourceBytes = 512 << 10;

/** The kinds that are drawn from a text, with how much of that is fetched. */
const drawn: { extensions: string[]; View: (props: Shown) => ReactNode; bytes: number }[] = [
  { extensions: ["md", "markdown"], View: ({ text }) => <Markdown text={text} />, bytes: sourceBytes },
  { extensions: ["html", "htm"], View: PageView, bytes: 16 << 20 }, // a chart's library may be in the file
  { extensions: ["csv", "tsv"], View: CsvView, bytes: 2 << 20 },
  { extensions: workbooks, View: WorkbookView, bytes: 4 << 20 },
  { extensions: documents, View: DocumentView, bytes: sourceBytes },
];

function DocumentView({ text }: Shown): ReactNode {
  return (
    <>
      <p className="muted">{useT().files.textOnly}</p>
      <Markdown text={text} />
    </>
  );
}

export function Viewer({ file, name, url }: { file: string; name: string; url: string }): ReactNode {
  const t = useT();
  const [plain, setPlain] = useState(false);
  const extension = /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
  const isRead = extension === "pdf" || documents.includes(extension) || workbooks.includes(extension);
  const textUrl = isRead ? `${url}?view=text` : url;
  const kind = drawn.find(({ extensions }) => extensions.includes(extension));

  let content = (
    <TextView key="plain" url={textUrl} bytes={sourceBytes}>
      {({ text }) => <CodeBlock code={text} language={isRead ? "" : extension} />}
    </TextView>
  );
  if (kind && !plain) {
    content = (
      <TextView url={textUrl} bytes={kind.bytes}>
        {(shown) => <kind.View {...shown} />}
      </TextView>
    );
  }
  if (extension === "pdf" && !plain) content = <PdfView url={url} />;
  if (pictures.includes(extension)) content = <img src={url} alt={name} />;
  // biome-ignore lint/a11y/useMediaCaption: the file is whatever it is
  if (recordings.includes(extension)) content = <video src={url} controls />;

  const plainLabel = isRead ? t.files.text : t.common.code;
  return (
    <>
      <div className="row">
        <span className="grow clip muted">{file}</span>
        {(kind || isRead) && <Button onClick={() => setPlain(!plain)}>{plain ? t.common.preview : plainLabel}</Button>}
        <a className="button" href={`${url}?download=true`} download={name}>
          <Download />
          {t.common.download}
        </a>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div className="preview-content" tabIndex={0}>
        {content}
      </div>
    </>
  );
}
