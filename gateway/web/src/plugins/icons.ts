import { Bell, Bookmark, Download, FileJson, FileText, type LucideIcon, Puzzle } from "lucide-react";

const icons = new Map<string | undefined, LucideIcon>([
  ["bell", Bell],
  ["bookmark", Bookmark],
  ["download", Download],
  ["file-json", FileJson],
  ["file-text", FileText],
]);

export function iconNamed(name: string | undefined): LucideIcon {
  return icons.get(name) ?? Puzzle;
}
