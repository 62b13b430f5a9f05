export interface Fact {
  id: string;
  content: string;
  category: string;
  confidence: number;
  createdAt: string;
  /** A thread's ID, or "manual". */
  source: string;
}

export const sections = [
  ["user", "workContext"],
  ["user", "personalContext"],
  ["user", "topOfMind"],
  ["history", "recentMonths"],
  ["history", "earlierContext"],
  ["history", "longTermBackground"],
] as const;

export type Section = (typeof sections)[number];

type Summaries = Record<string, { summary: string; updatedAt: string }>;

export interface Memory {
  user: Summaries;
  history: Summaries;
  facts: Fact[];
}

export function summaryOf(memory: Memory, [group, name]: Section): string {
  return memory[group][name]?.summary ?? "";
}

export function withSummary(memory: Memory, [group, name]: Section, summary: string): Memory {
  return { ...memory, [group]: { ...memory[group], [name]: { summary, updatedAt: new Date().toISOString() } } };
}

/** Reads an export. Any other JSON would pass for an empty memory and wipe the real one, so it gives undefined. */
export async function readExport(file: File): Promise<unknown> {
  try {
    const document = JSON.parse(await file.text());
    return Array.isArray(document.facts) ? document : undefined;
  } catch {
    return undefined;
  }
}
