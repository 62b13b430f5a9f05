// @ts-check
import { mount } from "./page.mjs";
import { wordsFor } from "./words.mjs";

/** @import { BackendError, ConversationAction, PluginModule } from "../../../pdk/browser.js" */

/**
 * Cuts by code points, as the backend counts, and marks the cut.
 * @param {string} text
 * @param {number} length
 */
function cut(text, length) {
  const points = [...text];
  return points.length > length ? `${points.slice(0, length - 1).join("")}…` : text;
}

/**
 * The first line with words in it, without Markdown's marks.
 * @param {string} text
 */
function labelFor(text) {
  const lines = text.split("\n").map((line) => line.replace(/^[#>\s]+|\*\*|`/g, "").trim());
  return cut(lines.find(Boolean) ?? text, 120);
}

/** @type {PluginModule} */
export default {
  apiVersion: 1,
  module: "bookmarks.v1",
  icon: "bookmark",
  surfaces: [
    {
      id: "library",
      slot: "page",
      title: "Bookmarks",
      navigation: { label: "My bookmarks", labelZh: "我的书签", icon: "bookmark" },
      mount,
    },
  ],

  conversationActions(_translations, locale) {
    const words = wordsFor(locale);
    /** @type {ConversationAction} */
    const saveAnswer = {
      id: "save-answer",
      label: words.saveAnswer,
      icon: "bookmark",
      available: (settings) => settings.enabled === true,
      async execute(context, services) {
        const answer = await services.latestVisibleAnswer(context);
        const text = answer?.text.trim();
        if (!answer || !text) return services.showMessage(words.noAnswer);
        const payload = {
          thread_id: context.thread.thread_id,
          message_id: answer.id,
          label: labelFor(text),
          text: cut(text, 12000),
        };
        const outcome = await services.callBackend("save", payload).then(
          () => (payload.text === text ? words.saved : words.savedStart),
          // The payload is within the backend's bounds, so only the number of bookmarks can make it a 422.
          (/** @type {BackendError} */ { status }) => (status === 422 || status === 507 ? words.full : words.saveFailed),
        );
        services.showMessage(outcome);
      },
    };
    return { label: words.bookmarks, icon: "bookmark", actions: [saveAnswer] };
  },
};
