// Ordinary uses of the standard library. Each export returns a hash of all that it computed.
function hash(text: string): i32 {
  let h = 0;
  for (let i = 0; i < text.length; i++) h = h * 31 + text.charCodeAt(i);
  return h;
}
function word(n: i32): string { return "w" + ((n * 37) % 101).toString(); }
function words(count: i32): string[] {
  const all = new Array<string>();
  for (let i = 0; i < count; i++) all.push(word(i));
  return all;
}

export function strings(): i32 {
  let out = "";
  for (let i = 0; i < 12; i++) {
    const s = `  ${word(i)}, Straße ${i} ${word(i + 1)}  `;
    out += s.trim().toUpperCase().toLowerCase().padStart(30, word(i)).padEnd(40, word(i + 2));
    out += s.replace(word(i), word(i + 3).repeat(3)).replaceAll(" ", word(i).repeat(4)).slice(2, -2);
    out += s.split(" ").reverse().join(word(i)) + s.split("").join("-") + s.substring(3, 9) + s.at(-3);
    out += String.fromCharCodes([65 + i, 66]) + String.fromCodePoint(0x1f600 + i);
    out += String.UTF8.decode(String.UTF8.encode(s + word(i))) + String.UTF16.decode(String.UTF16.encode(s));
    out += decodeURIComponent(s + "%E2%82%AC%2F") + decodeURI(s + "%C3%BC") + encodeURI(word(i));
  }
  return hash(out);
}

export function encoding_a_uri_that_grows(): i32 { return hash(encodeURIComponent(word(1) + " €/é".repeat(9))); }

export function arrays(): i32 {
  const all = words(40);
  const long = all.filter((w: string): bool => (w + "!").length > 3).map<string>((w: string): string => w + w);
  const cut = long.splice(3, 10);
  long.unshift(cut.pop());
  long.push(cut.shift() + word(7));
  long.copyWithin(0, 5, 9).fill(word(3), 10, 12).reverse();
  const nested = [words(3), cut, long.slice(2, 8), words(2).concat(words(4))];
  const folded = all.reduce<string>((sum: string, w: string): string => sum + w.charAt(1), "");
  const back = all.reduceRight<string>((sum: string, w: string): string => w + sum.slice(0, 9), word(1));
  const fixed = StaticArray.fromArray(words(6)).map<string>((w: string): string => w + "s");
  const found = all.indexOf(word(9)) + all.findIndex((w: string): bool => w + "x" == word(4) + "x");
  return hash(nested.flat().join() + nested.toString() + folded + back + fixed.join("/")) + found;
}

export function sorting(): i32 {
  const plain = words(60).sort();
  const numbers = words(60).map<i32>((w: string): i32 => hash(w)).sort();
  return hash(plain.join() + numbers.join());
}

function byLastLetters(a: string, b: string): i32 { return (a.slice(-1) + a).localeCompare(b.slice(-1) + b); }
export function sorting_few_with_a_comparator_that_allocates(): i32 {
  return hash(words(20).sort(byLastLetters).join());
}
export function sorting_many_with_a_comparator_that_allocates(): i32 {
  return hash(words(150).sort(byLastLetters).join());
}

export function maps_and_sets(): i32 {
  const groups = new Map<string, Set<string>>();
  for (let i = 0; i < 120; i++) {
    const key = word(i % 23);
    if (!groups.has(key)) groups.set(key, new Set<string>());
    groups.get(key).add(word(i)).add(word(i + 1));
    if (i % 5 == 0) groups.delete(word(i % 7));
    if (i % 9 == 0 && groups.has(key)) groups.get(key).delete(word(i));
    if (i == 40) groups.clear();
  }
  const lines = groups.values().map<string>((set: Set<string>): string => set.values().join("+"));
  return hash(groups.keys().join() + lines.join(";"));
}

export function typed_arrays(): i32 {
  let out = "";
  for (let round = 1; round < 8; round++) {
    const ints = new Int32Array(round * 20);
    for (let i = 0; i < ints.length; i++) ints[i] = hash(word(i));
    const part = ints.subarray(2, 15).map((n: i32): i32 => hash(n.toString())).sort();
    const odd = ints.slice(1).filter((n: i32): bool => n.toString().endsWith("1")).reverse();
    const bytes = Uint8Array.wrap(part.buffer.slice(4, 24));
    bytes.set([1, 2, round], 3);
    const view = new DataView(new Float64Array(4).fill(round / 3.0).buffer);
    out += part.join() + odd.toString() + bytes.join(word(round)) + view.getUint32(4).toString(16);
  }
  return hash(out);
}

// A function cannot capture a local in AssemblyScript, so the state is a global.
let prefix = "";
function twice(f: (s: string) => string, s: string): string { return f(f(s) + word(2)); }
export function closures(): i32 {
  const steps: Array<(s: string) => string> = [
    (s: string): string => prefix + s,
    (s: string): string => { prefix = s.slice(-3); return s.toUpperCase(); },
    (s: string): string => s.split("W").join(prefix),
  ];
  let out = word(1);
  for (let i = 0; i < 15; i++) out = twice(steps[i % 3], out.slice(-20) + word(i));
  return hash(out);
}

interface Named { name(): string; }
abstract class Shape implements Named {
  tags: string[] = [word(1)];
  constructor(public label: string) {}
  abstract name(): string;
}
class Leaf extends Shape {
  constructor(n: i32) { super(word(n)); this.tags.push(word(n + 1)); }
  name(): string { return this.label + this.tags.join(); }
}
class Pair extends Shape {
  constructor(public left: Shape, public right: Shape | null = null) { super(left.label + "^"); }
  name(): string { return `(${this.left.name()} ${this.right ? this.right!.name() : word(0)})`; }
  @operator("+") plus(other: Pair): Pair { return new Pair(other, this); }
}
class Options { title: string = word(5); shape: Shape | null = null; }
function tree(depth: i32): Shape { return depth ? new Pair(tree(depth - 1), tree(depth - 1)) : new Leaf(depth); }
export function classes(): i32 {
  const sum = new Pair(tree(3)) + new Pair(new Leaf(4), tree(1));
  const options: Options = { title: sum.name() + word(8), shape: tree(2) };
  const named: Named[] = [sum, new Leaf(9), options.shape!];
  return hash(options.title + named.map<string>((it: Named): string => it.name()).join());
}

export function numbers(): i32 {
  let out = "";
  for (let i = 1; i < 25; i++) {
    out += (<f64>i / 7).toString() + (<f32>i * 1e20).toString() + (<i64>i << 40).toString(36);
    out += (-i).toString(2) + parseFloat(i.toString() + ".25e3").toString() + I32.parseInt("0x" + i.toString(16)).toString();
    out += [<f64>i, 0.1, NaN].join(" ") + [true, i % 2 == 0].join() + (Math.random() < 2).toString();
    const date = new Date(<i64>i * 86_400_000_123);
    out += date.toUTCString() + Date.fromString(date.toISOString()).toDateString();
    out += Symbol.for(word(i)).toString() + new RangeError(word(i)).toString();
  }
  console.log(out);
  trace(out);
  return hash(out);
}

export function aborts(): i32 { return hash(words(3)[5]); }
