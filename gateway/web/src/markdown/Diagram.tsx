import { type ReactNode, useEffect, useState } from "react";
import { useT } from "../i18n";
import { useStore } from "../store";
import { theme } from "../theme";
import { Button } from "../ui/Button";
import { CodeBlock } from "./CodeBlock";
import { draw, drawnBefore } from "./draw";

/** A wide diagram shrinks to this share of its size, and then scrolls, so that its text can still be read. */
const leastScale = 0.65;

/** A Mermaid diagram. It is shown as an image, in which a browser runs no script, follows no link and fetches nothing. */
export function Diagram({ source }: { source: string }): ReactNode {
  const t = useT();
  const dark = useStore(theme) === "dark";
  const [drawn, setDrawn] = useState(() => drawnBefore(source, dark));
  const [asSource, setAsSource] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    draw(source, dark, controller.signal).then((result) => controller.signal.aborted || setDrawn(result));
    return () => controller.abort();
  }, [source, dark]);

  const picture = drawn && "image" in drawn ? drawn : undefined;
  const toggle = picture && (
    <Button variant="ghost" onClick={() => setAsSource(!asSource)}>
      {asSource ? t.replies.diagram : t.common.code}
    </Button>
  );
  return (
    <CodeBlock
      code={source}
      label="mermaid"
      tools={toggle}
      note={
        drawn &&
        "problem" in drawn && (
          <p className="notice">
            {t.replies.notDrawn} {drawn.problem.split("\n", 1)[0]}
          </p>
        )
      }
    >
      {picture && !asSource && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <div className="diagram" tabIndex={0}>
          <img
            src={picture.image}
            alt={t.replies.diagram}
            width={picture.width}
            height={picture.height}
            style={{ minWidth: picture.width * leastScale }}
          />
        </div>
      )}
    </CodeBlock>
  );
}
