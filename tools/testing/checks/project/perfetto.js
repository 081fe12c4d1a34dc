// SPDX-License-Identifier: GPL-2.0
// node perfetto.js FOLDER: Perfetto's trace processor, whose WebAssembly build is in that folder.
// It reads the processor's requests from standard input, and writes its replies to standard output.
const fs = require('fs');
const vm = require('vm');

const folder = process.argv[2];

// The bundle is written for a browser's worker. It would fetch its code, and keeps its bridge private.
Object.assign(globalThis, {
  self: globalThis,
  location: { href: 'file:///' },
  importScripts() {},
  processorCode: fs.readFileSync(`${folder}/trace_processor.wasm`),
});
vm.runInThisContext(fs.readFileSync(`${folder}/engine_bundle.js`, 'utf8')
  .replace('locateFile:', 'wasmBinary: processorCode, locateFile:')
  .replace('const wasmBridge =', 'const wasmBridge = globalThis.bridge ='));

bridge.whenInitialized.then(() => {
  const requests = fs.readFileSync(0);

  bridge.initialize({ postMessage: reply => process.stdout.write(Buffer.from(reply)) });
  for (let at = 0; at < requests.length; at += 1 << 20)
    bridge.onMessage({ data: new Uint8Array(requests.subarray(at, at + (1 << 20))) });
});
