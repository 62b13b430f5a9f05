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
    process.env.DEERFLOW_BINARY = join(scratch, "deerflow.exe");
    execFileSync("go", ["build", "-o", process.env.DEERFLOW_BINARY, "./cmd/deerflow"], { cwd: repository });
  }
  return () => void (kept ?? rmSync(scratch, { recursive: true }));
}
