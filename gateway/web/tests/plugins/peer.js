// A plugin's own script, which a frame within its frame may fetch. See tryWebRtc.
const peer = new RTCPeerConnection({ iceServers: [{ urls: document.currentScript?.dataset.stun ?? "" }] });
parent.postMessage("asset", "*");
peer.createDataChannel("data");
peer.setLocalDescription();
