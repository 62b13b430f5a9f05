/** What the page says for a refusal that has no code, such as a proxy's. Any other status counts as 400 or 500. */
export const en = {
  statuses: {
    400: "The server could not understand that. Reload the page, and try again.",
    401: "Sign in to go on.",
    403: "You are not allowed to do this.",
    404: "That is no longer there. It may have been deleted.",
    408: "That took too long to send. Try again.",
    409: "That was changed meanwhile. Look again, and try once more.",
    413: "That is too large to send.",
    422: "The server did not accept that. Check it, and try again.",
    429: "Too much at once. Try again in a moment.",
    500: "Something went wrong on the server. Try again.",
    502: "The server, or a service that it needs, did not answer. Try again in a moment.",
    503: "The server is unavailable. Try again in a moment.",
    504: "The server took too long to answer. Try again.",
    507: "There is no room for this. Delete something first.",
  },
};

export const zh: typeof en = {
  statuses: {
    400: "服务器无法理解该请求。请刷新页面后重试。",
    401: "请先登录。",
    403: "你没有权限执行此操作。",
    404: "该内容已不存在，可能已被删除。",
    408: "发送超时，请重试。",
    409: "内容已发生变化。请查看后重试。",
    413: "内容太大，无法发送。",
    422: "服务器未接受该内容，请检查后重试。",
    429: "操作过于频繁，请稍后重试。",
    500: "服务器出错了，请重试。",
    502: "服务器或它依赖的服务没有响应，请稍后重试。",
    503: "服务器暂时不可用，请稍后重试。",
    504: "服务器响应超时，请重试。",
    507: "空间不足，请先删除一些内容。",
  },
};
