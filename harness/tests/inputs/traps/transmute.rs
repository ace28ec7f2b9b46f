// caller=transmute::apply callee=transmute::widen expected=(f64)->f64 actual=(i64)->i64
// A function is transmuted to a pointer of another type, and kept on the heap.
use std::hint::black_box;

struct Filter {
    name: String,
    scale: fn(f64) -> f64,
}

fn widen(sample: i64) -> i64 {
    sample * 3
}

fn halve(sample: f64) -> f64 {
    sample / 2.0
}

#[inline(never)]
fn apply(filter: &Filter, sample: f64) -> f64 {
    (filter.scale)(sample) + filter.name.len() as f64 // traps
}

#[unsafe(no_mangle)]
pub extern "C" fn run() -> i32 {
    let wrong = unsafe { std::mem::transmute::<fn(i64) -> i64, fn(f64) -> f64>(widen) };
    let filter = |number, scale| Box::new(Filter { name: format!("filter {number}"), scale });
    let filters = [filter(1, halve), filter(2, wrong)];
    black_box(&filters).iter().fold(8.0, |sample, filter| apply(filter, sample)) as i32
}
