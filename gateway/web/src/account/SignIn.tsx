import "./account.css";
import { type ReactNode, useEffect, useState } from "react";
import { Redirect, useLocation, useSearchParams } from "wouter";
import { caller, messageOf } from "../api/http";
import { useResource } from "../api/resource";
import { fill, locale, useLocale, useT } from "../i18n";
import { Logo } from "../shell/Logo";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { useSubmit } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Loaded, Loading } from "../ui/states";
import { pages, serverUrl } from "../urls";
import { type Link, useLink } from "./link";
import { NewPasswordFields, newPassword } from "./Password";
import { changeSession, session } from "./session";

interface Status {
  needs_setup: boolean;
  registration_enabled: boolean;
  sso?: { name: string };
}

export function SignIn(): ReactNode {
  const status = useResource<Status>("/api/v1/auth/setup-status");
  const { checking, link, error } = useLink();
  const english = useLocale() === "en-US";
  return (
    <main className="centred">
      <Loaded from={status}>
        {(data) => (checking ? <Loading /> : <SignInForm status={data} link={link} linkError={error} />)}
      </Loaded>
      <Button variant="ghost" className="language" onClick={() => locale.set(english ? "zh-CN" : "en-US")}>
        {english ? "中文" : "English"}
      </Button>
    </main>
  );
}

function SignInForm({ status, link, linkError }: { status: Status; link?: Link; linkError?: unknown }): ReactNode {
  const t = useT();
  const [path, navigate] = useLocation();
  const current = useStore(session);
  const [registering, setRegistering] = useState(false);
  const kind = link?.kind ?? (registering ? "register" : "signIn");
  const { title, submit } = t.signIn.kinds[kind];
  useEffect(() => {
    document.title = `${title} · deerflow`;
  }, [title]);

  const form = useSubmit((fields) => {
    const { email = "", password = "" } = fields;
    const next = path.startsWith(pages.newChat) ? undefined : pages.newChat;
    if (kind === "signIn")
      return changeSession("login/local", new URLSearchParams({ username: email, password }), next);
    if (kind === "register") return changeSession("register", { email, password }, next);
    if (kind === "setup") return changeSession("initialize", { email, password, setup_token: link?.token }, next);
    return changeSession("link/use", { token: link?.token, password: newPassword(fields, t) }, next);
  });

  if (path === "/setup" && !link && !linkError) return <Redirect to={pages.newChat} replace />;
  return (
    <form className="sign-in stack" onSubmit={form.onSubmit}>
      <header>
        <Logo size={44} />
        <h1>{title}</h1>
        {link && <p className="muted">{t.signIn.linkHint}</p>}
        {current && <p className="muted">{fill(t.signIn.still, { email: current.email })}</p>}
        {!current && caller.account && <p className="muted">{t.signIn.ended}</p>}
      </header>
      {!!linkError && (
        <p className="problem" role="alert">
          {messageOf(linkError)}
        </p>
      )}
      {status.needs_setup && !link && !linkError && <p className="notice">{t.signIn.noAdmin}</p>}
      {status.sso && kind === "signIn" && <SingleSignOn name={status.sso.name} />}
      {link?.email ? (
        <>
          <Field label={t.signIn.email}>
            <input autoComplete="username" readOnly value={link.email} />
          </Field>
          <NewPasswordFields />
        </>
      ) : (
        <Credentials creating={kind !== "signIn"} />
      )}
      {form.problem}
      <Button type="submit" variant="primary" aria-disabled={form.busy}>
        {submit}
      </Button>
      {status.registration_enabled && !link && (
        <Button variant="ghost" onClick={() => setRegistering(!registering)}>
          {registering ? t.signIn.haveAccount : t.signIn.kinds.register.title}
        </Button>
      )}
      {current && (
        <Button variant="ghost" onClick={() => navigate(pages.newChat)}>
          {t.common.cancel}
        </Button>
      )}
    </form>
  );
}

function Credentials({ creating }: { creating: boolean }): ReactNode {
  const t = useT();
  return (
    <>
      <Field label={t.signIn.email}>
        {/* biome-ignore lint/a11y/noAutofocus: the form is all there is on the page */}
        <input name="email" inputMode="email" autoComplete="username" autoCapitalize="none" required autoFocus />
      </Field>
      <Field label={t.signIn.password} hint={creating ? t.signIn.passwordHint : undefined}>
        <input name="password" type="password" autoComplete={creating ? "new-password" : "current-password"} required />
      </Field>
    </>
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
      <a
        className="button sso"
        href={serverUrl(`/api/v1/auth/sso/start?${new URLSearchParams({ next, workspace: "1" })}`)}
      >
        {fill(t.signIn.sso, { name })}
      </a>
      <p className="or">{t.signIn.or}</p>
    </>
  );
}
