import { PanelLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link, useRoute } from "wouter";
import { useT } from "../i18n";
import { createStore, useStore } from "../store";
import { IconButton } from "../ui/Button";

export const phone = matchMedia("(max-width: 48rem)");

/** On a phone the sidebar is a drawer over the page. */
export const sidebarOpen = createStore(!phone.matches);
phone.addEventListener("change", () => sidebarOpen.set(!phone.matches));

interface PageProps {
  title: string;
  /** Shown at the end of the top bar. */
  tools?: ReactNode;
  /** Gives the children the whole area, as a flex column, in place of a scrolling column of text width. */
  fill?: boolean;
  children: ReactNode;
}

/** The frame of every page beside the sidebar. */
export function Page({ title, tools, fill, children }: PageProps): ReactNode {
  const t = useT();
  const open = useStore(sidebarOpen);
  useEffect(() => {
    document.title = `${title} · deerflow`;
  }, [title]);
  return (
    <>
      <header className="top-bar">
        <IconButton
          icon={PanelLeft}
          label={t.common.sidebar}
          aria-expanded={open}
          onClick={() => sidebarOpen.set(!open)}
        />
        <h1 className="grow clip">{title}</h1>
        {tools}
      </header>
      <div className={fill ? "page fill" : "page"}>
        {fill ? children : <div className="column stack">{children}</div>}
      </div>
    </>
  );
}

/** An entry of the sidebar. */
export function NavLink({ href, icon, children }: { href: string; icon: ReactNode; children: string }): ReactNode {
  const [current] = useRoute(href);
  return (
    <Link href={href} className="nav-link" aria-current={current ? "page" : undefined}>
      {icon}
      <span className="clip">{children}</span>
    </Link>
  );
}
