import "./shell.css";
import { SearchX } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { Redirect, Route, Router, Switch, useLocation, useRoute } from "wouter";
import { SignIn } from "../account/SignIn";
import { AccountContext, checkSession, session } from "../account/session";
import { ChatPage } from "../chat/ChatPage";
import { useT } from "../i18n";
import { BuildStatus } from "../plugins/BuildStatus";
import { PluginHost } from "../plugins/PluginHost";
import { PluginPage } from "../plugins/PluginPage";
import { useStore } from "../store";
import { lazily } from "../ui/lazily";
import { Boundary, Empty, Failure, Loading } from "../ui/states";
import { Toasts } from "../ui/toast";
import { basePath, pages } from "../urls";
import { Page, phone, sidebarOpen } from "./Page";
import { Sidebar } from "./Sidebar";

const AccountPage = lazily(async () => (await import("../account/AccountPage")).AccountPage);
const PeoplePage = lazily(async () => (await import("../admin/PeoplePage")).PeoplePage);
const CapabilitiesPage = lazily(async () => (await import("../capabilities/CapabilitiesPage")).CapabilitiesPage);

export function App(): ReactNode {
  return (
    <Router base={basePath}>
      <Gate />
      <Toasts />
    </Router>
  );
}

/** Shows the sign-in form in place of any page, so that signing in leads to the page that was asked for. */
function Gate(): ReactNode {
  const account = useStore(session);
  const [switching] = useRoute(pages.signIn);
  const [settingUp] = useRoute("/setup");
  const [error, setError] = useState<unknown>();
  const check = useCallback(() => void checkSession().catch(setError), []);
  useEffect(check, [check]);

  if (account === undefined) {
    return <main className="centred">{error ? <Failure error={error} retry={check} /> : <Loading />}</main>;
  }
  if (account === null || switching || settingUp) return <SignIn />;
  return (
    <AccountContext value={account}>
      <Workspace />
    </AccountContext>
  );
}

function Workspace(): ReactNode {
  const t = useT();
  const [location] = useLocation();
  const covered = useStore(sidebarOpen) && phone.matches;
  return (
    <div className="workspace">
      <button type="button" className="button skip" onClick={() => document.querySelector("main")?.focus()}>
        {t.threads.skip}
      </button>
      <Sidebar />
      <main tabIndex={-1} inert={covered}>
        <Boundary key={location} fallback={(error) => <Failure error={error} />}>
          <Switch>
            <Route path="/">
              <Redirect to={pages.newChat} replace />
            </Route>
            <Route path="/workspace">
              <ChatPage />
            </Route>
            <Route path="/workspace/chats/:id">{({ id }) => <ChatPage threadId={id} />}</Route>
            <Route path="/workspace/capabilities" component={CapabilitiesPage} />
            <Route path="/workspace/account" component={AccountPage} />
            <Route path="/workspace/people" component={PeoplePage} />
            <Route path="/workspace/extensions/:namespace/:surface">
              {({ namespace, surface }) => <PluginPage namespace={namespace} surface={surface} />}
            </Route>
            <Route>
              <Page title={t.errors.notFound} fill>
                <Empty icon={SearchX} title={t.errors.notFound} hint={t.errors.notFoundHint} />
              </Page>
            </Route>
          </Switch>
        </Boundary>
        <PluginHost />
      </main>
      <BuildStatus />
    </div>
  );
}
