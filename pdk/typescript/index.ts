// The kit for a plugin's back end, which it imports as "deerflow".

/// <reference path="./assets.d.ts" />

export { call, type Principal, secret } from "./call.js";
export { HostError, InvalidInput } from "./errors.js";
export { FileError, type FileInfo, files } from "./files.js";
export { type Action, action, type Tool, tool, RawJSON } from "./handler.js";
export { definePlugin, type Frontend, type Permissions, type Plugin } from "./plugin.js";
export { type Infer, type Schema, type Shape, s } from "./schema.js";
export { defineSettings, type Field } from "./settings.js";
export { type Storage, sharedStorage, storage } from "./storage.js";
