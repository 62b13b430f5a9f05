// One stream of changes serves all of a browser's tabs, since HTTP/1.1 gives them six connections in all.

import { follower } from "./changes";

const tabs = new BroadcastChannel(self.name);
const stream = follower(new URL("../api/changes", location.href).href, (changed) => tabs.postMessage(changed));

self.addEventListener("connect", (event) => {
  const [tab] = (event as MessageEvent).ports;
  if (tab) tab.onmessage = ({ data }: MessageEvent<string>) => stream.follow(data);
});
