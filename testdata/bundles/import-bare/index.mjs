import { html } from "lit";

export default { apiVersion: 1, module: "page.v1", html };
