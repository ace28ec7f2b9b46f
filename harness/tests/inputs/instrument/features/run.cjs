// The host of each module here. It prints what some sound calls give, and ends with a bad one.
const { Worker, isMainThread, workerData } = require("node:worker_threads");
const { once } = require("node:events");

const start = (module, env) => new WebAssembly.Instance(module, { env }).exports;
const spread = (table) => [1, 2].forEach((slot) => table.set(slot, table.get(0)));

const hosts = {
  try(module) {
    const { table, call, tail } = start(module, {});
    spread(table);
    for (const slot of [0, 1, 2]) {
      try {
        console.log(`wrongly caught ${tail(slot)}`);
      } catch (error) {
        console.log(`caught ${call(slot)}, ${error instanceof WebAssembly.Exception ? "escaped" : error}`);
      }
    }
    call(3);
  },
  try_table: (module) => hosts.try(module),
  gc(module) {
    let path = "direct";
    const probe = () => new Error().stack.includes("[wasm-abi]") && (path = "under added frames");
    const { table, call, open, pass } = start(module, { probe });
    console.log(call(0), call(1), call(2), path);
    table.set(4, open);
    console.log(pass(probe) === probe);
    call(3);
  },
  async threads(module) {
    const memory = new WebAssembly.Memory({ address: "i64", initial: 1n, maximum: 1n, shared: true });
    const { call } = start(module, { memory });
    await Promise.all([1, 2, 3, 4].map(() => once(new Worker(__filename, { workerData: { module, memory } }), "exit")));
    console.log(String(new Uint32Array(memory.buffer)[0]));
    call(3n);
  },
  async jspi(module) {
    const { table, call } = start(module, { wait: new WebAssembly.Suspending(async (value) => 10 * value) });
    spread(table);
    const later = WebAssembly.promising(call);
    console.log((await Promise.all([later(0, 1), later(1, 2), later(2, 3), later(1, 4)])).join(" "));
    call(3, 0);
  },
};

if (isMainThread) {
  hosts[process.argv[2]](new WebAssembly.Module(require("node:fs").readFileSync(process.argv[3])));
} else {
  const { call } = start(workerData.module, { memory: workerData.memory });
  for (let n = 0n; n < 200000n; n++) call(1n + (n & 1n));
}
