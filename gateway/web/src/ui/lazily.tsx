import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { useT } from "../i18n";
import { Failure, Loading } from "./states";

/**
 * Makes a component whose code is fetched when it is first shown, and so is no part of the first load.
 * A browser remembers that a module failed to load, and a new release renames it, so trying again reloads the page.
 */
export function lazily<Props extends object>(load: () => Promise<(props: Props) => ReactNode>): ComponentType<Props> {
  let Loaded: ComponentType<Props> | undefined;
  return function Lazy(props: Props): ReactNode {
    const t = useT();
    const [outcome, setOutcome] = useState<"loaded" | "failed" | undefined>(Loaded && "loaded");
    useEffect(() => {
      load().then(
        (component) => {
          Loaded = component;
          setOutcome("loaded");
        },
        () => setOutcome("failed"),
      );
    }, []);
    if (Loaded && outcome === "loaded") return <Loaded {...props} />;
    return outcome ? <Failure error={t.errors.offline} retry={() => location.reload()} /> : <Loading />;
  };
}
