import type { ReactNode } from "react";
import { fill, useT } from "../i18n";

export interface McpStatus {
  state: "connecting" | "connected" | "sign_in" | "failed";
  error: string;
  tools: { name: string; description: string }[];
  warnings: string[];
}

/** A server's error or its tools. Their words are the server's own, so they are not translated. */
export function McpDetails({ status: { state, error, tools, warnings } }: { status: McpStatus }): ReactNode {
  const t = useT();
  return (
    <div className="mcp-details">
      {state === "failed" && (
        <p className="problem">
          {t.mcp.failedHint} <samp>{error}</samp>
        </p>
      )}
      {warnings.map((warning) => (
        <p key={warning} className="notice">
          {warning}
        </p>
      ))}
      {state === "connected" && (
        <details>
          <summary>{fill(t.mcp.tools, { count: tools.length })}</summary>
          <dl>
            {tools.map(({ name, description }) => (
              <div key={name}>
                <dt>
                  <code>{name}</code>
                </dt>
                <dd className="muted">{description.split("\n\n", 1)[0]}</dd>
              </div>
            ))}
          </dl>
        </details>
      )}
    </div>
  );
}
