import { LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../api/http";
import type { Resource } from "../api/resource";
import { useT } from "../i18n";
import { Button } from "./Button";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  hint?: ReactNode;
  children?: ReactNode;
}

/** Stands where there is nothing to show, and says why. */
export function Empty({ icon: Icon, title, hint, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {hint && <p>{hint}</p>}
      {children}
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="spin" />;
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status">
      <Spinner />
      {useT().common.loading}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }): ReactNode {
  const t = useT();
  return (
    <Empty icon={TriangleAlert} title={t.errors.failed} hint={<span role="alert">{messageOf(error)}</span>}>
      {retry && <Button onClick={retry}>{t.common.retry}</Button>}
    </Empty>
  );
}

/** Shows a resource's loading or error state until it has data. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (data: T) => ReactNode }): ReactNode {
  if (from.data !== undefined) return children(from.data);
  return from.error ? <Failure error={from.error} retry={from.reload} /> : <Loading />;
}

interface BoundaryProps {
  fallback: (error: unknown) => ReactNode;
  children: ReactNode;
}

/** Keeps an error in rendering its children from taking the rest of the page with it. */
export class Boundary extends Component<BoundaryProps, { caught?: { error: unknown } }> {
  override state: { caught?: { error: unknown } } = {};

  static getDerivedStateFromError(error: unknown): { caught: { error: unknown } } {
    return { caught: { error } };
  }

  override render(): ReactNode {
    return this.state.caught ? this.props.fallback(this.state.caught.error) : this.props.children;
  }
}
