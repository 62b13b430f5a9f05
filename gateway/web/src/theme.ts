import { createStore, savedStore } from "./store";

export const themeChoices = ["system", "light", "dark"] as const;

export const themeChoice = savedStore("theme", (saved) => themeChoices.find((c) => c === saved) ?? "system");

/** The theme in effect. The page's CSS variables have already changed when it does. */
export const theme = createStore<"light" | "dark">("light");

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function apply(): void {
  const choice = themeChoice.get();
  const system = systemIsDark.matches ? "dark" : "light";
  const effective = choice === "system" ? system : choice;
  document.documentElement.dataset.theme = effective;
  theme.set(effective);
}

systemIsDark.addEventListener("change", apply);
themeChoice.subscribe(apply);
apply();
