#!/usr/bin/env node
// Runs Fairy-Stockfish's npm build as an ordinary UCI engine:
//   npm install fairy-stockfish-nnue.wasm@1.1.12
//   sei-bridge run --engine uci -- node fairy-stockfish-wasm.js
// The package is looked for beside this file, in the current folder, and on NODE_PATH.
//
// That build sees only a file system of its own, so a file that an option names is copied into it first.

const fs = require("fs");
const readline = require("readline");

const PACKAGE = "fairy-stockfish-nnue.wasm/stockfish.js";
const FILE_OPTION = /^setoption name (VariantPath|EvalFile) value (.+)$/i;

async function main() {
  const script = require.resolve(PACKAGE, { paths: [__dirname, process.cwd()] });
  const wasmBinary = fs.readFileSync(script.replace(/js$/, "wasm"));
  const engine = await require(script)({ wasmBinary });
  engine.addMessageListener((line) => process.stdout.write(line + "\n"));

  for await (const line of readline.createInterface({ input: process.stdin })) {
    let command = line.trim();
    if (command === "quit") break;
    const [, option, file] = command.match(FILE_OPTION) ?? [];
    if (file && fs.existsSync(file)) {
      const copy = "/" + file.split(/[\\/]/).pop();
      engine.FS.writeFile(copy, fs.readFileSync(file));
      command = `setoption name ${option} value ${copy}`;
    }
    engine.postMessage(command);
  }
  process.exit(0);
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
