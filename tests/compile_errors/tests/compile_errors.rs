//! Errors as the compiler shows them, on the user's own tokens.

#[test]
fn errors_sit_on_the_offending_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
