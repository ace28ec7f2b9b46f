//! Debian's C# bindings against Debian's headers. `docs/dotnet.md` says what is wrong with each.

use crate::support::{Run, Sandbox};

fn check(headers: &[&str], assembly: &str) -> Run {
    let assembly = format!("/usr/lib/mono/4.5/{assembly}");
    Sandbox::new().json(&[&["check", "--opt", "0", "--bindings", &assembly], headers].concat()).exits(1)
}

#[test]
#[ignore = "needs libmono-sqlite4.0-cil and libsqlite3-dev"]
fn mono_data_sqlite() {
    let run = check(&["/usr/include/sqlite3.h"], "Mono.Data.Sqlite.dll");
    assert_eq!(run.subjects("findings"), ["sqlite3_config", "sqlite3_free"]);
    let warned =
        "commit_hook create_collation create_function create_function_v2 key rekey rollback_hook update_hook";
    assert_eq!(
        run.subjects("warnings"),
        Vec::from_iter(warned.split(' ').map(|name| format!("sqlite3_{name}")))
    );
    assert_eq!(run.coverage(), (76, 78));
    run.says("static extern void sqlite3_free(nint ptr);").says("cannot pass variadic arguments");
}

#[test]
#[ignore = "needs libmono-cairo4.0-cil and libcairo2-dev"]
fn mono_cairo() {
    let [pdf, ps, svg] = ["pdf", "ps", "svg"].map(|name| format!("/usr/include/cairo/cairo-{name}.h"));
    let run = check(&[&pdf, &ps, &svg, "--", "-I/usr/include/cairo"], "Mono.Cairo.dll");
    let expected = [
        "cairo_append_path",
        "cairo_font_options_hash",
        "cairo_get_font_matrix",
        "cairo_reference",
        "cairo_scaled_font_destroy",
        "cairo_scaled_font_get_ctm",
        "cairo_scaled_font_get_font_matrix",
        "cairo_scaled_font_get_font_options",
        "cairo_surface_write_to_png",
        "cairo_svg_surface_restrict_to_version",
    ];
    assert_eq!(run.subjects("findings"), expected);
    assert_eq!((run.coverage(), run.subjects("warnings").len()), ((237, 282), 50));
    run.says("static extern CULong cairo_font_options_hash(nint options);");
}
