//! What the compiler says about code that cannot run on a device.

/// Run with `TRYBUILD=overwrite` to accept new messages.
#[test]
fn thorough_unsupported_code_gets_readable_errors() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/cases/*.rs");
}
