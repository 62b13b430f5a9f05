// The kit for a plugin's back end, which it imports as "deerflow".

/// <reference path="./assets.d.ts" />

export { call, type Principal, secret } from "./call.js";
export { HostError, InvalidInput, Refusal } from "./errors.js";
export { FileError, type FileInfo, files } from "./files.js";
export { type Action, action, type Tool, tool, RawJSON } from "./handler.js";
export { type Hook, type HookInputs, type HookResults, hook } from "./hooks.js";
export { type Job, job, jobs, type Schedule, type ScheduledJob } from "./jobs.js";
export type { Message, ToolCall } from "./messages.js";
export { type ModelMessage, type ModelReply, model, type Usage } from "./model.js";
export type { HookPoint, Permissions, UserSecret } from "./permissions.js";
export { definePlugin, type Frontend, type Plugin } from "./plugin.js";
export { type Infer, type Schema, type Shape, s } from "./schema.js";
export { defineSettings, type Field } from "./settings.js";
export { type Storage, sharedStorage, storage } from "./storage.js";
export { type Run, runs, type Thread, threads } from "./threads.js";
export { type Verify, type Webhook, type WebhookAnswer, type WebhookRequest, webhook, webhooks } from "./webhooks.js";
