import "./capabilities.css";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { ExtensionsTab } from "../extensions/ExtensionsTab";
import { useT } from "../i18n";
import { Page } from "../shell/Page";
import { pages } from "../urls";
import { AgentsTab } from "./AgentsTab";
import { McpTab } from "./McpTab";
import { MemoryTab } from "./MemoryTab";
import { SkillsTab } from "./SkillsTab";

const tabs = { skills: SkillsTab, agents: AgentsTab, mcp: McpTab, memory: MemoryTab, extensions: ExtensionsTab };
const names = Object.keys(tabs) as (keyof typeof tabs)[];

export function CapabilitiesPage(): ReactNode {
  const t = useT();
  const [query] = useSearchParams();
  const current = names.find((name) => name === query.get("tab")) ?? "skills";
  const Tab = tabs[current];
  return (
    <Page title={t.capabilities.title}>
      <nav className="tabs" aria-label={t.capabilities.title}>
        {names.map((name) => (
          <Link key={name} href={pages.capabilities(name)} aria-current={name === current ? "page" : undefined}>
            {t.capabilities[name]}
          </Link>
        ))}
      </nav>
      <Tab />
    </Page>
  );
}
