// The two ways in which the agent waits for a person.

import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { Interrupt } from "../api/types";
import { fill, useT } from "../i18n";
import { Markdown } from "../markdown/Markdown";
import { Button } from "../ui/Button";
import { useSubmit } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Arguments, ToolName, Value } from "./ToolCallView";

/** The arguments of ask_clarification, which the server has checked. */
export interface Question {
  question: string;
  context?: string;
  options?: string[];
  fields?: { name: string; label?: string; options?: string[] }[];
}

/** A question that ended the turn. The answer is an ordinary message; without `reply` it can no longer be given here. */
export function Clarification({ asked, reply }: { asked: Question; reply?: (text: string) => void }): ReactNode {
  const t = useT();
  const id = useId();
  const fields = (asked.fields ?? []).map((field, i) => ({
    ...field,
    label: field.label || field.name,
    key: `${id}${i}`,
  }));
  const form = useSubmit((values) => reply?.(fields.map(({ label, key }) => `${label}: ${values[key]}`).join("\n")));
  return (
    <div className={reply ? "question open stack" : "question stack"}>
      {reply && (
        <h2 className="row">
          <MessageCircleQuestion />
          {t.tools.question}
        </h2>
      )}
      <Markdown text={[asked.context, asked.question].filter(Boolean).join("\n\n")} />
      {!!asked.options?.length && (
        <div className="row wrap">
          {[...new Set(asked.options)].map((option) => (
            <Button key={option} disabled={!reply} onClick={() => reply?.(option)}>
              {option}
            </Button>
          ))}
        </div>
      )}
      {reply && fields.length > 0 && (
        <form className="stack" onSubmit={form.onSubmit}>
          {fields.map(({ label, key, options }) => (
            <Field key={key} label={label}>
              {options?.length ? (
                <select name={key}>
                  {[...new Set(options)].map((option) => (
                    <option key={option}>{option}</option>
                  ))}
                </select>
              ) : (
                <input name={key} autoComplete="off" />
              )}
            </Field>
          ))}
          <div>
            <Button type="submit" variant="primary">
              {t.tools.sendAnswer}
            </Button>
          </div>
        </form>
      )}
    </div>
  );
}

type Answer = (value: unknown) => void;

/** web_fetch's question. The address is plain text, whole and never a link: following it is what is being asked. */
function AddressApproval({ url, host, answer }: { url: string; host: string; answer: Answer }): ReactNode {
  const t = useT();
  return (
    <div className="question open stack">
      <h2 className="row">
        <ShieldQuestion />
        {t.tools.addressTitle}
      </h2>
      <p>{fill(t.tools.addressHint, { host })}</p>
      <p className="address" dir="ltr">
        {url}
      </p>
      <div className="row wrap">
        <Button variant="primary" onClick={() => answer(true)}>
          {t.tools.approveOnce}
        </Button>
        <Button onClick={() => answer("host")}>{t.tools.approveHost}</Button>
        <Button onClick={() => answer(false)}>{t.tools.deny}</Button>
      </div>
    </div>
  );
}

/** What a suspended run asks. A text is answered with a text, and anything else with yes or no. */
export function Approval({ interrupt: { value }, answer }: { interrupt: Interrupt; answer: Answer }): ReactNode {
  const t = useT();
  const form = useSubmit((values) => answer(values.answer));
  const { tool, args, host, plugin, plugin_title, question } = Object(value);
  if (tool === "web_fetch" && typeof host === "string") {
    return <AddressApproval url={String(args?.url)} host={host} answer={answer} />;
  }
  const forTool = typeof tool === "string";
  return (
    <form className="question open stack" onSubmit={form.onSubmit}>
      <h2 className="row">
        <ShieldQuestion />
        {forTool ? t.tools.approveTitle : t.tools.question}
      </h2>
      {forTool && typeof plugin === "string" && (
        <figure className="plugin-question">
          <figcaption className="muted">{fill(t.tools.pluginAsks, { title: String(plugin_title), plugin })}</figcaption>
          <blockquote dir="auto">{String(question)}</blockquote>
        </figure>
      )}
      {forTool && (
        <p className="tool-name">
          <ToolName name={tool} />
        </p>
      )}
      {forTool ? Object.keys(Object(args)).length > 0 && <Arguments args={args} /> : <Value value={value} />}
      {typeof value === "string" ? (
        <div className="row">
          <input name="answer" className="input" aria-label={t.tools.answer} required autoComplete="off" />
          <Button type="submit" variant="primary">
            {t.tools.sendAnswer}
          </Button>
        </div>
      ) : (
        <div className="row">
          <Button variant="primary" onClick={() => answer(true)}>
            {t.tools.approve}
          </Button>
          <Button onClick={() => answer(false)}>{t.tools.deny}</Button>
        </div>
      )}
    </form>
  );
}
