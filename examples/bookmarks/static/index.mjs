// @ts-check
import { mount } from "./page.mjs";
import { wordsFor } from "./words.mjs";

/**
 * @typedef {{ thread: { thread_id: string } }} ActionContext
 * @typedef {object} Services
 * @property {(action: string, payload: object) => Promise<unknown>} callBackend
 * @property {(context: ActionContext) => Promise<{ id: string, text: string } | null>} latestVisibleAnswer
 * @property {(text: string) => void} showMessage
 */

/**
 * Cuts by code points, as the backend counts.
 * @param {string} text
 * @param {number} length
 */
const cut = (text, length) => [...text].slice(0, length).join("");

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

  /**
   * @param {object} _translations
   * @param {string} locale
   */
  conversationActions(_translations, locale = "en-US") {
    const words = wordsFor(locale);
    const saveAnswer = {
      id: "save-answer",
      label: words.saveAnswer,
      icon: "bookmark",
      /** @param {{ enabled: boolean }} settings */
      available: (settings) => settings.enabled === true,
      /**
       * @param {ActionContext} context
       * @param {Services} services
       */
      async execute(context, services) {
        const answer = await services.latestVisibleAnswer(context);
        const text = answer?.text.trim();
        if (!answer || !text) return services.showMessage(words.noAnswer);
        const payload = {
          thread_id: context.thread.thread_id,
          message_id: answer.id,
          label: cut(text.split("\n", 1)[0], 120),
          text: cut(text, 12000),
        };
        const outcome = await services.callBackend("save", payload).then(
          () => words.saved,
          () => words.saveFailed,
        );
        services.showMessage(outcome);
      },
    };
    return { label: words.bookmarks, icon: "bookmark", actions: [saveAnswer] };
  },
};
