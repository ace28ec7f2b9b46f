fn bindings_are_right_on_wasm() -> Result<(), wasm_abi::Error> {
    let report = wasm_abi::Check::new().path("Cargo.toml").features("static").run()?;
    assert!(report.passed(), "{report}");
    Ok(())
}
