import "./account.css";
import { type ReactNode, useEffect, useState } from "react";
import { Redirect, useLocation, useSearchParams } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { ApiError } from "../api/http";
import { useResource } from "../api/resource";
import { fill, locale, useLocale, useT } from "../i18n";
import { Logo } from "../shell/Logo";
import { Button } from "../ui/Button";
import { useSubmit } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/states";
import { pages, serverUrl } from "../urls";
import { changeSession, session } from "./session";

interface Status {
  needs_setup: boolean;
  registration_enabled: boolean;
  sso?: { name: string };
}

export function SignIn(): ReactNode {
  const status = useResource<Status>("/api/v1/auth/setup-status");
  const english = useLocale() === "en-US";
  return (
    <main className="centred">
      <Loaded from={status}>{(data) => <SignInForm status={data} />}</Loaded>
      <Button variant="ghost" className="language" onClick={() => locale.set(english ? "zh-CN" : "en-US")}>
        {english ? "中文" : "English"}
      </Button>
    </main>
  );
}

function SignInForm({ status }: { status: Status }): ReactNode {
  const t = useT();
  const [path, navigate] = useLocation();
  const token = new URLSearchParams(useLocationProperty(() => location.hash).slice(1)).get("token");
  const [registering, setRegistering] = useState(false);
  const settingUp = status.needs_setup && token !== null;
  const creating = settingUp || registering;
  const title = (settingUp && t.signIn.setupTitle) || (registering && t.signIn.registerTitle) || t.signIn.title;
  useEffect(() => {
    document.title = `${title} · deerflow`;
  }, [title]);

  const form = useSubmit(async ({ email = "", password = "" }) => {
    try {
      if (settingUp) await changeSession("initialize", { email, password, setup_token: token });
      else if (registering) await changeSession("register", { email, password });
      else await changeSession("login/local", new URLSearchParams({ username: email, password }));
    } catch (error) {
      throw error instanceof ApiError && error.status === 401 ? new Error(t.signIn.wrong) : error;
    }
    if (!path.startsWith(pages.newChat)) navigate(pages.newChat, { replace: true });
  });

  if (path === "/setup" && !settingUp) return <Redirect to={pages.newChat} replace />;
  return (
    <form className="sign-in stack" onSubmit={form.onSubmit}>
      <header>
        <Logo size={44} />
        <h1>{title}</h1>
        {settingUp && <p className="muted">{t.signIn.setupHint}</p>}
      </header>
      {status.needs_setup && !settingUp && <p className="notice">{t.signIn.noAdmin}</p>}
      {status.sso && !creating && <SingleSignOn name={status.sso.name} />}
      <Field label={t.signIn.email}>
        {/* biome-ignore lint/a11y/noAutofocus: the form is all there is on the page */}
        <input name="email" inputMode="email" autoComplete="username" autoCapitalize="none" required autoFocus />
      </Field>
      <Field label={t.signIn.password} hint={creating ? t.signIn.passwordHint : undefined}>
        <input name="password" type="password" autoComplete={creating ? "new-password" : "current-password"} required />
      </Field>
      {form.problem}
      <Button type="submit" variant="primary" aria-disabled={form.busy}>
        {creating ? t.signIn.create : t.signIn.title}
      </Button>
      {status.registration_enabled && !settingUp && (
        <Button variant="ghost" onClick={() => setRegistering(!registering)}>
          {registering ? t.signIn.haveAccount : t.signIn.registerTitle}
        </Button>
      )}
      {session.get() && (
        <Button variant="ghost" onClick={() => navigate(pages.newChat)}>
          {t.common.cancel}
        </Button>
      )}
    </form>
  );
}

function SingleSignOn({ name }: { name: string }): ReactNode {
  const t = useT();
  const [path] = useLocation();
  const [query] = useSearchParams();
  const failure = (["sso_failed", "sso_denied"] as const).find((code) => code === query.get("error"));
  const next = path.startsWith(pages.newChat) ? path + location.search : pages.newChat;
  return (
    <>
      {failure && (
        <p className="problem" role="alert">
          {t.signIn[failure]}
        </p>
      )}
      <a className="button sso" href={serverUrl(`/api/v1/auth/sso/start?${new URLSearchParams({ next })}`)}>
        {fill(t.signIn.sso, { name })}
      </a>
      <p className="or">{t.signIn.or}</p>
    </>
  );
}
