import { ChevronRight, Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import type { Todo } from "../api/types";
import { useT } from "../i18n";

const icons = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

export function TodoList({ todos }: { todos: Todo[] }): ReactNode {
  const t = useT();
  const done = todos.filter(({ status }) => status === "completed").length;
  return (
    <details className="fold todos" open={done < todos.length}>
      <summary>
        <ListChecks />
        <span className="grow">{t.chat.todos}</span>
        <small className="muted">
          {done}/{todos.length}
        </small>
        <ChevronRight className="chevron" />
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <ol tabIndex={0}>
        {todos.map(({ content, status }, i) => {
          const Icon = icons[status] ?? Circle;
          return (
            <li key={i} className={status}>
              <Icon role="img" aria-label={t.chat[status]} />
              {content}
            </li>
          );
        })}
      </ol>
    </details>
  );
}
