// Joins caller.wasm to callee.wasm over one memory, and makes the calls that call.json lists.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const read = (name) => readFileSync(new URL(name, import.meta.url));
const { pages, memory64, layouts, places, watch, rounds } = JSON.parse(read("call.json"));
// JavaScript passes a 64-bit address as a BigInt.
const Address = memory64 ? BigInt : Number, size = Address(pages);
if (memory64 && parseInt(process.versions.node) < 24) {
  console.error("a 64-bit memory needs Node 24 or later");
  process.exit(2);
}
const memory = new WebAssembly.Memory({ address: memory64 ? "i64" : "i32", initial: size, maximum: size });
const bytes = new Uint8Array(memory.buffer).fill(0xa5);
const hex = (number) => (number >>> 0).toString(16).padStart(2, "0");
const check = (holds, text) => {
  console.log(holds ? "ok   " : "WRONG", text);
  if (!holds) process.exitCode = 1;
};

// Not every linker exports the stack pointer, so this adds an export "sp" of a mutable global 0.
function withStackPointer(wasm) {
  let at = 8, hasStack = false;
  const number = (byte = wasm[at++]) => (byte < 128 ? byte : byte - 128 + 128 * number());
  const leb = (n) => Buffer.from([n | 128, (n >> 7) | 128, (n >> 14) | 128, n >> 21]);
  while (at < wasm.length) {
    const id = wasm[at++], start = at, end = number() + at, count = number();
    if (id == 6) hasStack = count > 0 && wasm[at + 1] == 1;
    if (id == 7 && hasStack) {
      const body = Buffer.concat([leb(count + 1), wasm.subarray(at, end), Buffer.from("\x02sp\x03\x00")]);
      return Buffer.concat([wasm.subarray(0, start), leb(body.length), body, wasm.subarray(end)]);
    }
    at = end;
  }
  return wasm;
}

// The callee shows an aggregate argument and then overwrites it, as any callee may.
function consume(...args) {
  const [to, from, size] = args.map(Number);
  bytes.copyWithin(to, from, from + size).fill(0xdd, from, from + size);
}

function load(name, peer_0) {
  const module = new WebAssembly.Module(withStackPointer(read(name)));
  // Rust's library is not linked on every target, and no probe calls it.
  const env = new Proxy({ memory }, { get: (env, name) => env[name] ?? (() => { throw Error(`it calls ${name}`); }) });
  return new WebAssembly.Instance(module, { env, host: { consume }, peer: { peer_0 } }).exports;
}

// Stands between the two sides, for a rule about the raw wasm values.
function spy(...args) {
  calls += 1;
  const { rule, name, param, bits, signed, align } = watch;
  if (rule == "stack") check(Number(caller.sp?.value ?? 0) % 16 == 0, `the stack pointer is ${caller.sp?.value}`);
  if (rule == "aligned") check(Number(args[param]) % align == 0, `${name} is at ${args[param]}, and needs alignment ${align}`);
  const result = callee.callee_0(...args);
  if (rule == "extended") {
    const raw = param == null ? result : args[param], spare = 32 - bits;
    const extended = signed ? (raw << spare) >> spare : (raw << spare) >>> spare;
    check(raw == extended, `${name} travels as 0x${hex(raw)}; extended, it is 0x${hex(extended)}`);
  }
  return result;
}

function compare(name, verb, sent, address) {
  const differs = (text, n, [byte, mask = "ff"] = text.split("&")) =>
    text != ".." && (parseInt(byte, 16) ^ bytes[address + n]) & parseInt(mask, 16);
  const wrong = sent.findIndex((text, n) => differs(text, n)), from = Math.max(wrong, 0) & ~15;
  const shown = sent.slice(from, from + 16);
  const found = shown.map((text, n) => (text == ".." ? text : hex(bytes[address + from + n])));
  check(wrong < 0, `${name}${from ? `, from byte ${from}` : ""}: sent ${shown.join(" ")}, ${verb} ${found.join(" ")}`);
}

function call({ stacks, values }) {
  const sent = values.map((text) => text.split(" ").filter(Boolean));
  places.forEach((place, n) => {
    for (const address of [place.seen, place.kept ?? place.seen]) bytes.fill(0xa5, address, address + sent[n].length);
    bytes.set(sent[n].map((text) => (text == ".." ? 0xa5 : parseInt(text, 16))), place.sent);
  });
  [caller, callee].forEach((side, n) => side.sp && (side.sp.value = Address(stacks[n])));
  calls = 0;
  runInNewContext("call()", { call: caller.caller_0 }, { timeout: 10_000 });
  [caller, callee].forEach(({ sp }, n) => sp && sp.value != stacks[n] && check(false, "a stack pointer is not restored"));
  if (watch?.rule == "once") check(calls == 1, `the caller made ${calls} calls`);
  // JavaScript may change a NaN that passes through it.
  if (isSpied) return;
  places.forEach(({ name, seen, kept, sent: original }, n) => {
    compare(name, "received", sent[n], seen);
    if (kept == null) return;
    compare(name, "the caller's variable now holds", sent[n], kept);
    compare(name, "its source now holds", sent[n], original);
  });
}

const isSpied = watch != null && watch.rule != "unseen";
let caller, callee, calls;
try {
  callee = load("callee.wasm", () => {});
  caller = load("caller.wasm", isSpied ? spy : callee.callee_0);
} catch (error) {
  check(false, error.message);
  process.exit(error.message.includes("peer_0") ? 1 : 2);
}

layouts.forEach((name, n) => {
  const reported = ({ layouts }) =>
    new DataView(memory.buffer).getUint32(Number(layouts.value ?? layouts()) + (memory64 ? 8 : 4) * n, true);
  const [first, second] = [caller, callee].map(reported);
  check(first == second, `${name}: ${first} in the caller, ${second} in the callee`);
});
for (const round of rounds) {
  try {
    call(round);
  } catch (error) {
    check(false, `the call with ${round.values.join(" | ").slice(0, 200)} fails: ${error.message}`);
  }
  if (process.exitCode) process.exit();
}
if (watch?.rule == "unseen") {
  console.log("Node cannot observe this fault: see README.md");
  process.exitCode = 2;
}
