import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { api } from "../api/http";

/** A one-use link that the page was opened with, which the server says still works. */
export interface Link {
  kind: "setup" | "invite" | "reset";
  token: string;
  email?: string;
}

interface Checked {
  checking?: boolean;
  link?: Link;
  error?: unknown;
}

/** Checks the link in the page's address. The result is empty if there is none. */
export function useLink(): Checked {
  const [path] = useLocation();
  const setup = path === "/setup";
  const token = new URLSearchParams(useLocationProperty(() => location.hash).slice(1)).get(setup ? "token" : "link");
  const [result, setResult] = useState<Checked & { token: string }>();
  useEffect(() => {
    if (token === null) return;
    const request = new AbortController();
    api<Link>("POST", "/api/v1/auth/link/check", setup ? { setup_token: token } : { token }, {
      signal: request.signal,
    }).then(
      (link) => setResult({ token, link: { ...link, token } }),
      (error: unknown) => request.signal.aborted || setResult({ token, error }),
    );
    return () => request.abort();
  }, [token, setup]);
  if (token === null) return {};
  return result?.token === token ? result : { checking: true };
}
