export default {
  apiVersion: 1,
  module: "page.v1",
  toolViews: [{ tool: "count_notes", mount() {} }],
};
