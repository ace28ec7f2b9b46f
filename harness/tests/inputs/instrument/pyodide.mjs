// Runs the workload with the Pyodide in a folder, and then gives a class a `tp_repr` of the wrong type.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

const indexURL = resolve(process.argv[2]);
const { loadPyodide } = await import(`${indexURL}/pyodide.mjs`);
const python = await loadPyodide({ indexURL });
python.runPython(readFileSync("workload.py", "utf8"));
console.log(python.runPython("workload()"));
try {
  python.runPython(`
import ctypes
class Broken: pass
TP_REPR, TP_GETATTRO = 44, 72
pointer = ctypes.c_void_p.from_address
pointer(id(Broken) + TP_REPR).value = pointer(id(object) + TP_GETATTRO).value
repr(Broken())`);
} catch (error) {
  console.error(error.stack);
}
