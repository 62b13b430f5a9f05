import { FileQuestion } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { send } from "../api/http";
import { useT } from "../i18n";
import { Empty, Failure, Loading } from "../ui/states";
import { decode, detectEncoding, legacyEncodings } from "./encoding";

/** A file's text, and whether there is more of it. */
export interface Shown {
  text: string;
  cut: boolean;
  url: string;
}

interface Props {
  url: string;
  /** How much to fetch. */
  bytes: number;
  children: (shown: Shown) => ReactNode;
}

export function TextView({ url, bytes: most, children }: Props): ReactNode {
  const t = useT();
  const [result, setResult] = useState<{ bytes?: Uint8Array; error?: unknown }>({});
  const [chosen, choose] = useState<string>();
  const { bytes, error } = result;
  const wanted = !bytes && !error;
  useEffect(() => {
    if (!wanted) return;
    const controller = new AbortController();
    send(url, { headers: { Range: `bytes=0-${most}` }, signal: controller.signal })
      .then((response) => response.arrayBuffer())
      .then(
        (buffer) => setResult({ bytes: new Uint8Array(buffer) }),
        (error: unknown) => controller.signal.aborted || setResult({ error }),
      );
    return () => controller.abort();
  }, [url, most, wanted]);

  const detected = useMemo(() => bytes && detectEncoding(bytes), [bytes]);
  const encoding = chosen ?? detected;
  const cut = !!bytes && bytes.length > most;
  const text = useMemo(() => bytes && encoding && decode(bytes, encoding, cut), [bytes, encoding, cut]);

  if (!bytes) return error ? <Failure error={error} retry={() => setResult({})} /> : <Loading />;
  if (text === undefined || text.startsWith("%PDF-")) return <Empty icon={FileQuestion} title={t.files.noPreview} />;
  return (
    <>
      {cut && <p className="notice">{t.files.cut}</p>}
      {!detected?.startsWith("utf") && (
        <div className="row wrap">
          <p className="tab-hint">{t.files.guessed}</p>
          <select
            className="input"
            aria-label={t.files.encoding}
            value={encoding}
            onChange={(event) => choose(event.target.value)}
          >
            {[...legacyEncodings, "utf-8"].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </div>
      )}
      {children({ text, cut, url })}
    </>
  );
}
