#!/usr/bin/env python3
"""A whole encoder of .NET's wasm signature strings, as a program that wasm-abi can gate:

    wasm-abi encode --encoder "python3 examples/encoder.py"

To gate your own encoder, keep `main` and replace the rest. docs/encoder-protocol.md has the protocol.
"""

import json
import sys
from typing import NamedTuple, Optional

SLOT_SIZE = {"l": 8, "V": 16}


class Refused(Exception):
    """The call has no string."""


class Shape(NamedTuple):
    size: int
    align: int
    # What it would be split into: `V` if its first leaf is a full vector.
    slot: str = "l"
    # The letter and the number of the wasm values that carry it. With no letter, it goes by pointer.
    letter: Optional[str] = None
    count: int = 1


def round_up(size, align):
    return -(-size // align) * align


def intrinsic(shape):
    """An intrinsic type is split if it is aligned to its size and wider than its slot."""
    if shape.align == shape.size > SLOT_SIZE[shape.slot]:
        return shape._replace(letter=shape.slot, count=shape.size // SLOT_SIZE[shape.slot])
    return shape


def leaf(size, letter=None, slot="l"):
    return intrinsic(Shape(size, size, slot, letter or ("l" if size == 8 else "i")))


class Encoder:
    def __init__(self, request):
        self.request = request
        self.pointer = self.scalar("usize").letter
        self.declared = []
        for declaration in request["declarations"]:
            self.declared.append(self.declaration(declaration))

    def scalar(self, name):
        if name in ("isize", "usize", "c_long", "c_ulong"):
            return leaf(self.request["pointer_size"])
        if name in ("bool", "c_char"):
            return leaf(1)
        return leaf(int(name[1:]) // 8, {"f32": "f", "f64": "d"}.get(name))

    def shape(self, ty):
        if ty["kind"] == "scalar":
            return self.scalar(ty["name"])
        if ty["kind"] == "pointer":
            return self.scalar("usize")
        if ty["kind"] == "vector":
            size = self.scalar(ty["lane"]).size * ty["lanes"]
            return leaf(size, "V", "V") if size >= 16 else leaf(size)
        if ty["kind"] == "array":
            element = self.shape(ty["element"])
            return element if ty["len"] == 1 else Shape(element.size * ty["len"], element.align, element.slot)
        return self.declared[ty["index"]]

    def extent(self, fields, start=0, packed=None, overlaid=False):
        """Where the fields end, and the alignment that they need."""
        end, align = start, 1
        for field in fields:
            part = self.shape(field["type"])
            part_align = min(part.align, packed or part.align)
            offset = 0 if overlaid else field["declared_offset"] or round_up(end, part_align)
            end, align = max(end, offset + part.size), max(align, part_align)
        return end, align

    def declaration(self, it):
        if it["kind"] == "enum":
            tag = self.scalar(it["tag"])
            align = max(tag.align, *(self.extent(fields)[1] for fields in it["variants"]))
            start = round_up(tag.size, align) if it["repr_c"] else tag.size
            end = max(self.extent(fields, start)[0] for fields in it["variants"])
            parts = [] if any(it["variants"]) else [tag]
        else:
            end, align = self.extent(it["fields"], packed=it["packed"], overlaid=it["kind"] == "union")
            parts = [self.shape(field["type"]) for field in it["fields"]]
        align = max(align, it["align"] or 1)
        shape = Shape(it["declared_size"] or round_up(end, align), align, parts[0].slot if parts else "l")
        if len(parts) == 1 and parts[0].size == shape.size:
            shape = parts[0]._replace(align=align)
        return intrinsic(shape) if it["intrinsic"] else shape

    def result(self, ty):
        shape = self.shape(ty) if ty else Shape(0, 1)
        if shape.size == 0:
            return "v"
        return shape.letter if shape.letter and shape.count == 1 else f"S{shape.size}"

    def parameter(self, ty):
        shape, dialect = self.shape(ty), self.request["dialect"]
        if shape.size == 0:
            return "e"
        if shape.letter and shape.count == 1:
            return shape.letter
        if shape.letter and dialect != "size-only":
            if shape.count > 9:
                raise Refused(f"{shape.count} slots do not fit in one digit")
            return f"{shape.letter}{shape.count}"
        return f"A{shape.size}" if dialect == "aligned" and shape.align > 8 else f"S{shape.size}"

    def string(self):
        request = self.request
        hidden = {"this": "T", "context": self.pointer, "continuation": "a"}
        tokens = [self.result(request["result"])]
        tokens += [token for name, token in hidden.items() if request[name]]
        tokens += map(self.parameter, request["params"])
        return "".join(tokens) + ("p" if request["managed"] else "")

    def offsets(self):
        """Where each declared parameter lies in the argument area, after the hidden ones."""
        offsets, end = [], 8 * sum(self.request[name] for name in ("this", "context", "continuation"))
        for shape in map(self.shape, self.request["params"]):
            offsets.append(round_up(end, 16 if shape.size and shape.align > 8 else 8))
            end = offsets[-1] + round_up(shape.size, 8)
        return offsets

    def wasm_values(self, ty):
        token = self.parameter(ty)
        return {"e": "", "S": self.pointer, "A": self.pointer}.get(token[0], token[0] * self.shape(ty).count)

    def unboxing_key(self):
        """The stub's wasm type, which lacks the context that the stub supplies."""
        request = self.request
        prefix = {"plain": "U", "type": "UG", "method": "UM"}[request["unboxing"]]
        result = self.result(request["result"])
        has_buffer = result.startswith("S")
        # The stack pointer and the box come first, and the entry point last.
        leading = self.pointer * (2 + has_buffer + request["continuation"])
        declared = "".join(map(self.wasm_values, request["params"]))
        return prefix + ("vr" if has_buffer else result) + leading + declared + self.pointer

    def reply(self):
        """Only the string is required."""
        reply = {"string": self.string(), "offsets": self.offsets()}
        if "unboxing" in self.request:
            reply["unboxing_key"] = self.unboxing_key()
        return reply


def main():
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = Encoder(request).reply()
        except Refused as reason:
            reply = {"refused": str(reason)}
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
