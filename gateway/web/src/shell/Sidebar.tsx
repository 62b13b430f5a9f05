import {
  ArrowLeftRight,
  Blocks,
  CircleUser,
  KeyRound,
  LogOut,
  Monitor,
  Moon,
  SquarePen,
  Sun,
  Users,
  X,
} from "lucide-react";
import { type ReactNode, type SyntheticEvent, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { changeSession, useAccount } from "../account/session";
import { locale, useLocale, useT } from "../i18n";
import { PluginNav } from "../plugins/PluginPage";
import { useStore } from "../store";
import { themeChoice, themeChoices } from "../theme";
import { ThreadList } from "../threads/ThreadList";
import { IconButton } from "../ui/Button";
import { Menu, MenuGroup, MenuItem } from "../ui/Menu";
import { toastError } from "../ui/toast";
import { pages } from "../urls";
import { Logo } from "./Logo";
import { NavLink, phone, sidebarOpen } from "./Page";

function closeDrawer(): void {
  if (phone.matches) sidebarOpen.set(false);
}

export function Sidebar(): ReactNode {
  const t = useT();
  const open = useStore(sidebarOpen);
  const [location] = useLocation();
  const close = useRef<HTMLButtonElement>(null);
  useEffect(closeDrawer, [location]);
  useEffect(() => {
    if (open && phone.matches) close.current?.focus();
  }, [open]);
  const from = (event: SyntheticEvent, selector: string): boolean => !!(event.target as Element).closest(selector);

  return (
    <>
      <nav
        className="sidebar"
        aria-label={t.common.sidebar}
        hidden={!open}
        onClick={(event) => from(event, "a") && closeDrawer()}
        onKeyDown={(event) => event.key === "Escape" && !from(event, "dialog, [popover]") && closeDrawer()}
      >
        <div className="brand">
          <Logo size={24} />
          <span className="grow">deerflow</span>
          <IconButton ref={close} icon={X} label={t.common.close} onClick={closeDrawer} />
        </div>
        <div className="nav-links">
          <NavLink href={pages.newChat} icon={<SquarePen />}>
            {t.threads.new}
          </NavLink>
          <NavLink href={pages.capabilities()} icon={<Blocks />}>
            {t.capabilities.title}
          </NavLink>
          <PluginNav />
        </div>
        <ThreadList />
        <AccountMenu />
      </nav>
      {open && <div className="scrim" aria-hidden onClick={closeDrawer} />}
    </>
  );
}

const themeIcons = { system: Monitor, light: Sun, dark: Moon };

function AccountMenu(): ReactNode {
  const t = useT();
  const { email, system_role } = useAccount();
  const [, navigate] = useLocation();
  const chosen = useStore(themeChoice);
  const language = useLocale();
  const signOut = (): Promise<void> => changeSession("logout", undefined, pages.newChat).catch(toastError);
  return (
    <Menu
      label={`${t.account.menu}: ${email}`}
      icon={CircleUser}
      className="account-button"
      text={<span className="clip">{email}</span>}
    >
      <MenuItem icon={KeyRound} onSelect={() => navigate(pages.account)}>
        {t.account.open}
      </MenuItem>
      {system_role === "admin" && (
        <MenuItem icon={Users} onSelect={() => navigate(pages.people)}>
          {t.people.title}
        </MenuItem>
      )}
      <MenuItem icon={ArrowLeftRight} onSelect={() => navigate(pages.signIn)}>
        {t.account.switch}
      </MenuItem>
      <MenuItem icon={LogOut} onSelect={signOut}>
        {t.account.signOut}
      </MenuItem>
      <MenuGroup label={t.account.theme}>
        {themeChoices.map((choice) => (
          <MenuItem
            key={choice}
            icon={themeIcons[choice]}
            checked={choice === chosen}
            onSelect={() => themeChoice.set(choice)}
          >
            {t.account[choice]}
          </MenuItem>
        ))}
      </MenuGroup>
      <MenuGroup label={t.account.language}>
        <MenuItem checked={language === "en-US"} onSelect={() => locale.set("en-US")}>
          English
        </MenuItem>
        <MenuItem checked={language === "zh-CN"} onSelect={() => locale.set("zh-CN")}>
          中文
        </MenuItem>
      </MenuGroup>
    </Menu>
  );
}
