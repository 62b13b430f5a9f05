// The server's sandbox draws each page, so the browser never parses the file.

import pLimit from "p-limit";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { send } from "../api/http";
import { fill, useT } from "../i18n";
import { Button } from "../ui/Button";
import { Failure, Loading } from "../ui/states";

interface Run {
  text: string;
  x: number[];
  y: number[];
  size: number;
  angle?: number;
  /** Set where the picture lacks the text, for want of a font that the browser has. */
  colour?: string;
}

interface Drawn {
  pages: number;
  width: number;
  height: number;
  media_type: string;
  image: string;
  runs: Run[];
}

const pagesAtATime = 200;
/** The server gives one user two readers. More requests would only hold the browser's connections. */
const inTurn = pLimit(2);

export function PdfView({ url }: { url: string }): ReactNode {
  const t = useT();
  const [first, setFirst] = useState<Drawn>();
  const [count, setCount] = useState(pagesAtATime);
  const listed = Math.min(first?.pages ?? 1, count);
  return (
    <>
      {Array.from({ length: listed }, (_, i) => (
        <PdfPage key={i} url={url} number={i + 1} like={first} onDrawn={i === 0 ? setFirst : undefined} />
      ))}
      {first && listed < first.pages && (
        <Button onClick={() => setCount(count + pagesAtATime)}>{t.files.morePages}</Button>
      )}
    </>
  );
}

interface PageProps {
  url: string;
  number: number;
  /** The first page, whose shape this one is taken to have until it is drawn. */
  like?: Drawn;
  onDrawn?: (page: Drawn) => void;
}

/** A page is fetched when it comes near the view. Far from it, it shows nothing, so a long file takes little memory. */
function PdfPage({ url, number, like, onDrawn }: PageProps): ReactNode {
  const t = useT();
  const ref = useRef<HTMLElement>(null);
  const [near, setNear] = useState(false);
  const [{ page, error }, setResult] = useState<{ page?: Drawn; error?: unknown }>({});
  useEffect(() => {
    const element = ref.current as HTMLElement;
    const observer = new IntersectionObserver((entries) => setNear(!!entries.at(-1)?.isIntersecting), {
      root: element.parentElement,
      rootMargin: "100% 0px",
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const wanted = near && !page && !error;
  useEffect(() => {
    if (!wanted) return;
    const controller = new AbortController();
    const { signal } = controller;
    inTurn(async (): Promise<Drawn> => (await send(`${url}?view=page&page=${number}`, { signal })).json()).then(
      (page) => {
        setResult({ page });
        onDrawn?.(page);
      },
      (error: unknown) => signal.aborted || setResult({ error }),
    );
    return () => controller.abort();
  }, [wanted, url, number, onDrawn]);

  const shape = page ?? like;
  const label = shape && fill(t.files.page, { number, count: shape.pages });
  return (
    <figure ref={ref} className="pdf-page">
      <div style={{ aspectRatio: shape && `${shape.width} / ${shape.height}` }}>
        {page && near && <Picture page={page} />}
        {wanted && <Loading />}
        {!!error && <Failure error={error} retry={() => setResult({})} />}
      </div>
      <figcaption className="muted">{label}</figcaption>
    </figure>
  );
}

/** The text lies over the picture, unseen where that has it already, so that it can be selected, found and read aloud. */
function Picture({ page: { width, height, media_type, image, runs } }: { page: Drawn }): ReactNode {
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: its own text is what is read, under the figure's caption
    <svg viewBox={`0 0 ${width} ${height}`}>
      <image href={`data:${media_type};base64,${image}`} width={width} height={height} />
      {runs.map(({ text, x, y, size, angle, colour }, i) => (
        <text key={i} x={x.join(" ")} y={y.join(" ")} fontSize={size} rotate={angle} fill={colour ?? "transparent"}>
          {text}
        </text>
      ))}
    </svg>
  );
}
