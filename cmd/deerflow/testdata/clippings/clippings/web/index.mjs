export default { apiVersion: 1, module: "clippings.v1" };
