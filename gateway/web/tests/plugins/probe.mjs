// A module that only keeps what it is handed, so that a test can act as the plugin would.

/** @type {import("../harness/plugins").Probe} */
const probe = { events: [], mounts: [], runs: [], ports: [], finish() {} };
globalThis.probe = probe;

// A module shares its frame with the script that holds the port, and can take the port from it.
const { postMessage } = MessagePort.prototype;
if (origin === "null") {
  /** @param {unknown} message */
  MessagePort.prototype.postMessage = function (message) {
    probe.ports.push(this);
    postMessage.call(this, message);
  };
}

/** @type {import("../../../../pdk/browser").PluginModule} */
export default {
  apiVersion: 1,
  module: "bookmarks.v1",
  icon: "bell",
  surfaces: [
    {
      id: "main",
      slot: "page",
      title: "Probe page",
      navigation: { label: "Probe", labelZh: "探针" },
      mount(root, context) {
        probe.mounts.push({ root, context });
        probe.events.push(`mount ${context.locale}`);
        context.signal.addEventListener("abort", () => probe.events.push("abort"));
        root.textContent = `Mounted for ${context.threadId ?? "no thread"}`;
        return { dispose: () => void probe.events.push("dispose") };
      },
    },
  ],
  conversationActions: (t, locale) => ({
    label: "Probe actions",
    icon: "no-such-icon",
    actions: [
      {
        id: "hold",
        label: `${t.common.export} in ${locale}`,
        icon: "download",
        available: (settings) => settings.enabled,
        execute(context, services) {
          probe.runs.push({ context, services });
          return new Promise((resolve, reject) => {
            probe.finish = (error) => (error ? reject(error) : resolve());
          });
        },
      },
      { id: "never", label: "Never offered", icon: "bell", available: () => false, execute() {} },
    ],
  }),
};
