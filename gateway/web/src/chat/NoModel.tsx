import type { ReactNode } from "react";
import { useT } from "../i18n";
import { CodeBlock } from "../markdown/CodeBlock";

/** Stands in for the composer on a server that has no model. */
export function NoModel(): ReactNode {
  const t = useT();
  const choices: [string, string][] = [
    ["OpenAI", "OPENAI_MODEL=<model>\nOPENAI_API_KEY=<key>"],
    ["Anthropic", "ANTHROPIC_MODEL=<model>\nANTHROPIC_API_KEY=<key>"],
    [t.chat.noModelLocal, "OPENAI_MODEL=<model>\nOPENAI_BASE_URL=http://127.0.0.1:8080/v1"],
  ];
  return (
    <div className="no-model stack">
      <h2>{t.chat.noModel}</h2>
      <p className="muted">{t.chat.noModelHint}</p>
      {choices.map(([name, settings]) => (
        <CodeBlock key={name} code={settings} label={name} />
      ))}
      <p className="muted">{t.chat.noModelConfig}</p>
    </div>
  );
}
