import type { ReactNode } from "react";
import { serverUrl } from "../urls";

export function Logo({ size }: { size: number }): ReactNode {
  return <img src={serverUrl("/static/icon.svg")} alt="" width={size} height={size} />;
}
