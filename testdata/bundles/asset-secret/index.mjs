export const apiKey = "an-invented-key-0123456789";

export default { apiVersion: 1, module: "page.v1" };
