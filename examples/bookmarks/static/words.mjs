// @ts-check

const english = {
  bookmarks: "Bookmarks",
  saveAnswer: "Bookmark the last answer",
  noAnswer: "This conversation has no answer yet.",
  saved: "Added to your bookmarks.",
  savedStart: "Added to your bookmarks. The answer is long, so only its first 12,000 characters were kept.",
  full: "You have no room for more bookmarks. Delete one first.",
  saveFailed: "The answer could not be bookmarked. Try again.",
  search: "Search your bookmarks",
  loading: "Loading…",
  empty: "Nothing here yet. Bookmark an answer from a conversation's menu.",
  noMatch: "No bookmark matches.",
  /** @type {(shown: number, total: number) => string} */
  count: (shown, total) => (shown < total ? `The newest ${shown} of ${total}` : `${total} in all`),
  showAll: "Show all",
  more: "Show older",
  open: "Open conversation",
  rename: "Rename",
  label: "Label",
  save: "Save",
  cancel: "Cancel",
  remove: "Delete",
  confirmRemove: "Delete for good",
  loadFailed: "Your bookmarks could not be loaded.",
  changeFailed: "That didn't work. Try again.",
  openFailed: "That conversation is no longer available.",
};

/** @type {typeof english} */
const chinese = {
  bookmarks: "书签",
  saveAnswer: "将最新回答加入书签",
  noAnswer: "这个会话还没有回答。",
  saved: "已加入书签。",
  savedStart: "已加入书签。回答较长，只保存了前 12,000 个字符。",
  full: "书签已满，请先删除一条。",
  saveFailed: "无法加入书签，请重试。",
  search: "搜索书签",
  loading: "正在加载…",
  empty: "还没有书签。可以从会话菜单把回答加入书签。",
  noMatch: "没有匹配的书签。",
  count: (shown, total) => (shown < total ? `共 ${total} 条，显示最新的 ${shown} 条` : `共 ${total} 条`),
  showAll: "展开全文",
  more: "显示更早的",
  open: "打开会话",
  rename: "重命名",
  label: "名称",
  save: "保存",
  cancel: "取消",
  remove: "删除",
  confirmRemove: "确认删除",
  loadFailed: "无法加载书签。",
  changeFailed: "操作没有成功，请重试。",
  openFailed: "这个会话已无法打开。",
};

/** @param {string} locale */
export const wordsFor = (locale) => (locale.startsWith("zh") ? chinese : english);
