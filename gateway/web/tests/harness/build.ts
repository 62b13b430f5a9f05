import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const repository = resolve(import.meta.dirname, "../../../..");

/**
 * Builds the server once for the whole run, unless DEERFLOW_BINARY names one. DEERFLOW_SCRATCH may name
 * a folder to work in and leave, so that the next run finds the example plugins built.
 */
export default function build(): () => void {
  const kept = process.env.DEERFLOW_SCRATCH;
  const scratch = kept ?? mkdtempSync(join(tmpdir(), "deerflow-browser-"));
  process.env.DEERFLOW_SCRATCH = scratch;
  if (!process.env.DEERFLOW_BINARY) {
    // The Go tests keep it in the same place, with the same flags, so an up-to-date one is not linked again.
    execFileSync("go", ["build", "-ldflags=-s", "-o", ".cache/bin/", "./cmd/deerflow"], { cwd: repository });
    process.env.DEERFLOW_BINARY = join(repository, ".cache/bin/deerflow");
  }
  return () => void (kept ?? rmSync(scratch, { recursive: true }));
}
