// Checks that a screen is accessible, fits its window, and on a phone can be used with a finger.
// With SCREENSHOTS=FOLDER it saves a picture instead of running axe, in every theme, language and size.

import type { Locator, Page } from "@playwright/test";
import { en, type Words, zh } from "../../src/i18n/words";
import { expect, expectAccessible, test } from ".";
import { go } from "./chat";

const folder = process.env.SCREENSHOTS;
const sizes = { desktop: { width: 1280, height: 800 }, phone: { width: 360, height: 740 } };

export interface Look {
  theme: "light" | "dark";
  locale: "en-US" | "zh-CN";
  size: keyof typeof sizes;
}

const everyLook: Look[] = [
  { theme: "light", locale: "en-US", size: "desktop" },
  { theme: "dark", locale: "zh-CN", size: "phone" },
  { theme: "light", locale: "zh-CN", size: "desktop" },
  { theme: "dark", locale: "en-US", size: "phone" },
];

/** The looks in which to visit each screen. One test may go through them in turn, on one server. */
export const looks = folder ? everyLook : everyLook.slice(0, 2);

/** The workspace's controls that are under 44 px either way, apart from those within a sentence. */
function smallTargets(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll("a[href], button, summary, select, textarea, input:enabled")]
      .filter((control) => control.checkVisibility() && getComputedStyle(control).display !== "inline")
      .filter((control) => !control.closest(".markdown :is(p, li, td), .plugin-pages, .visually-hidden"))
      .map((control) => (control.matches("[type=checkbox], [type=radio]") && control.closest("label")) || control)
      .filter((target) => Math.min(target.getBoundingClientRect().width, target.getBoundingClientRect().height) < 43.9)
      .map((target) => target.outerHTML.slice(0, 120)),
  );
}

export interface Viewer {
  /** The texts of the look's language. */
  t: Words;
  /** Goes to the address if there is one, waits for what the screen shows, and checks or photographs it. */
  look: (name: string, shows: string | Locator, address?: string) => Promise<void>;
}

/** Loads the page, which must be in the workspace, again in a look. */
export async function viewer(page: Page, { theme, locale, size }: Look): Promise<Viewer> {
  await page.evaluate((locale) => localStorage.setItem("deerflow.locale", JSON.stringify(locale)), locale);
  await page.emulateMedia({ colorScheme: theme });
  await page.setViewportSize(sizes[size]);
  await page.reload();

  async function photograph(name: string): Promise<void> {
    for (const colorScheme of [theme === "dark" ? "light" : "dark", theme] as const) {
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200))); // for a frame to follow
      await page.screenshot({ path: `${folder}/${size}-${colorScheme}-${locale}/${name}.png` });
    }
  }

  async function look(name: string, shows: string | Locator, address?: string): Promise<void> {
    if (address) await go(page, address);
    const sign = typeof shows === "string" ? page.getByText(shows) : shows;
    await expect(sign.filter({ visible: true }).first()).toBeVisible();
    await test.step(name, () => (folder ? photograph(name) : expectAccessible(page)));
    for (const frame of page.frames()) {
      const spilling = await frame
        .locator("html, .page, .scroller, dialog, .plugin-pages > *")
        .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).length);
      expect(spilling, name).toBe(0);
    }
    if (size === "phone") expect.soft(await smallTargets(page), name).toEqual([]);
  }

  return { t: locale === "en-US" ? en : zh, look };
}
