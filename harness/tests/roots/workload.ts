// The programs whose slowdown docs/roots.md gives.

// A sieve: nearly all loads and stores, and two allocations.
export function accesses(rounds: i32): i32 {
  const isComposite = new Uint8Array(100_000);
  let primes = 0;
  for (let round = 0; round < rounds; round++) {
    isComposite.fill(0);
    for (let n = 2; n < isComposite.length; n++) {
      if (isComposite[n]) continue;
      primes++;
      for (let multiple = 2 * n; multiple < isComposite.length; multiple += n) isComposite[multiple] = 1;
    }
  }
  return primes;
}

// Makes `count` strings, and keeps the last `live` of them.
export function allocations(count: i32, live: i32): i32 {
  const kept = new Array<string>(live).fill("");
  let length = 0;
  for (let n = 0; n < count; n++) {
    length += kept[n % live].length;
    kept[n % live] = n.toString();
  }
  return length;
}
