import * as account from "./account";
import * as agents from "./agents";
import * as capabilities from "./capabilities";
import * as card from "./card";
import * as chat from "./chat";
import * as common from "./common";
import * as failures from "./failures";
import * as files from "./files";
import * as people from "./people";
import * as plugins from "./plugins";
import * as refusals from "./refusals";
import * as secrets from "./secrets";
import * as statuses from "./statuses";

export const en = {
  ...account.en,
  ...agents.en,
  ...capabilities.en,
  ...card.en,
  ...chat.en,
  ...common.en,
  ...failures.en,
  ...files.en,
  ...people.en,
  ...plugins.en,
  ...refusals.en,
  ...secrets.en,
  ...statuses.en,
};

export type Words = typeof en;

export const zh: Words = {
  ...account.zh,
  ...agents.zh,
  ...capabilities.zh,
  ...card.zh,
  ...chat.zh,
  ...common.zh,
  ...failures.zh,
  ...files.zh,
  ...people.zh,
  ...plugins.zh,
  ...refusals.zh,
  ...secrets.zh,
  ...statuses.zh,
};
