// Loaded ahead of the server, which has no setting for its address and would listen on every
// interface. This binds it to loopback, and prints the port.
import { Server } from "node:net";

const listen = Server.prototype.listen;

/** @type {(this: Server, port: string, ready: () => void) => Server} */
Server.prototype.listen = function (port, ready) {
  this.once("listening", () => process.stdout.write(`${JSON.stringify(this.address())}\n`));
  return listen.call(this, Number(port), "127.0.0.1", ready);
};
