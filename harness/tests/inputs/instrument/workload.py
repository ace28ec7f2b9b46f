"""Ordinary Python, from pure interpretation to C modules. Each task returns what it computed."""

import collections, decimal, hashlib, json, re, zlib


def calls():
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    return fib(25)


def objects():
    class Point:
        def __init__(self, x, y):
            self.x, self.y = x, y

        def __add__(self, other):
            return Point(self.x + other.x, self.y + other.y * 0.5)

    total = sum((Point(n, n) for n in range(30000)), Point(0, 0))
    return total.x, total.y


def containers():
    words = [str(n * 7919 % 10007) for n in range(30000)]
    return collections.Counter(words).most_common(2), sorted(words, key=lambda word: (len(word), word))[::9999]


def text():
    document = json.dumps([{"id": n, "name": f"item {n}", "tags": ["a", n / 3]} for n in range(6000)])
    packed = zlib.compress(document.encode(), 1)
    return len(json.loads(document)), len(re.findall(r"item (\d+)", document)), hashlib.sha256(packed).hexdigest()


def numbers():
    return str(sum(decimal.Decimal(1) / n for n in range(1, 20000))), sum(n * n % 7 for n in range(100000))


def workload():
    return repr([task() for task in (calls, objects, containers, text, numbers)])
