export default { apiVersion: 1, module: "page.v1" };
