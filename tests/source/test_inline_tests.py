import pytest

from labelkit.source import parse, without_inline_tests

TESTS = [
    '#[cfg(test)]\nmod tests {\n  fn f() { g("}", \'}\', r#"" }"#); } /* /* } */ } */\n}',
    '#[cfg(all(unix, test, feature = "a"))]\npub(crate) mod tests;',
    "#[allow(unused)]\n#[cfg(any(test, all(test, unix)))]\nuse a::{b, c};",
    "#[test]\n#[should_panic]\nfn f<'a, T>(a: &'a [u8; 2]) where T: A, T: B {}",
    '#[tokio::test(flavor = "a")]\r\nasync fn f() {}',
    "#[cfg(test)]\nconst A: B = B { c: 1 };",
]
PRODUCT = [
    "#[cfg(not(test))]\nfn f() {}",
    "#[cfg(any(test, unix))]\nfn f() {}",
    '#[cfg(feature = "test")]\nfn f() {}',
    "#[cfg_attr(test, derive(Debug))]\nstruct A;",
    '// #[test]\nconst A: &str = "#[cfg(test)]";',
]


@pytest.mark.parametrize("test", TESTS)
def test_a_test_is_blanked_and_the_code_around_it_keeps_its_lines(test):
    kept = without_inline_tests("a.rs", f"fn before() {{}}\n{test}\nfn after() {{}}\n".encode())
    assert kept.split() == b"fn before() {} fn after() {}".split()
    assert parse("a.rs", kept).functions[1].start == test.count("\n") + 2


@pytest.mark.parametrize("text", PRODUCT)
def test_code_that_is_also_built_without_tests_stays(text):
    assert without_inline_tests("a.rs", text.encode()) == text.encode()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("struct A { #[cfg(test)] b: Map<C, D>, e: F, #[cfg(test)] g: H }", "struct A { e: F, }"),
        ("fn f() { #[cfg(test)] if a < b {} else {} g(); }", "fn f() { g(); }"),
        ("match a { #[cfg(test)] B { c } => {} D => 1 }", "match a { D => 1 }"),
        ("mod a { #![cfg(test)] fn f() {} } fn g() {}", "mod a { } fn g() {}"),
        ("#![no_std]\n#[cfg(test)] extern crate std; fn g() {}", "#![no_std] fn g() {}"),
    ],
)
def test_fields_statements_and_inner_attributes(text, kept):
    assert without_inline_tests("a.rs", text.encode()).split() == kept.encode().split()


def test_other_languages_are_left_alone():
    data = b"#[test]\nfunction f() {}"
    assert without_inline_tests("a.php", data) is data
