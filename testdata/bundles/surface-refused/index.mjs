export default {
  apiVersion: 1,
  module: "page.v1",
  surfaces: [{ id: "tools", slot: "thread-toolbar", title: "Tools", mount: () => ({ dispose() {} }) }],
};
