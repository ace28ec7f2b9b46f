//! The table of layouts in Rust.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::templates::Templates;
use super::{OffsetOf, RustWriter, type_name};
use crate::model::{Layout, Measures};
use crate::probe::{Namespace, TypeTable};

pub fn layouts(types: &TypeTable, templates: &Templates, offset_of: OffsetOf) -> String {
    let numbers = |layout: &Layout| offset_of.row(&type_name(types, layout), &Measures::paths(layout));
    let export = |ty: &str, value: String| RustWriter::layouts(Namespace::Generated, ty, &value);
    if templates.is_empty() {
        let rows: String = types.measured().map(|layout| format!("    {}\n", numbers(layout))).collect();
        return export(&format!("[usize; {}]", types.report_len()), format!("[\n{rows}]"));
    }

    // An instance's row is a constant of its template. A struct of rows lies in memory as one array would.
    let row = |layout: &Arc<Layout>| match templates.row(layout) {
        Some(constant) => format!("    {}::{constant},\n", types.name(layout)),
        None => format!("    [{}],\n", numbers(layout)),
    };
    let rows: String = types.measured().map(row).collect();
    let lens: Vec<usize> = types.measured().map(|layout| 2 + Measures::fields(layout).count()).collect();
    // rustc checks each written length as a body of its own, so each is written once.
    let alias = |len: &usize| format!("type Row{len} = [usize; {len}];\n");
    let aliases: String = BTreeSet::from_iter(&lens).into_iter().map(alias).collect();
    let fields: String = lens.iter().map(|len| format!("Row{len}, ")).collect();
    format!("{aliases}#[repr(C)] struct Rows({fields});\n") + &export("Rows", format!("Rows(\n{rows})"))
}
